import { gone, onlyLatest, post } from "./api.js";
import { empty, field, fill, form, h } from "./dom.js";
import { codeList, storyText } from "./story.js";

export function tryIt() {
  const headline = h("input", { name: "headline", dir: "auto" });
  const body = h("textarea", { name: "body", rows: 14, dir: "auto" });
  const result = h("div", { class: "pane" });
  const latest = onlyLatest();
  let waiting;
  let cited = [];

  async function refresh() {
    const card = await latest(post("try", { headline: headline.value, body: body.value }));
    cited = card.codes.flatMap((code) => code.precedents.map(({ id }) => id));
    if (!card.headline && !card.body) return fill(result, empty("Paste a story", "Its codes and their reasons appear as you type."));
    const text = h("article", { class: "story" }, storyText(card, card.codes));
    fill(result, h("div", { class: "sheet" }, text, h("aside", { "aria-label": "Codes" }, codeList(card, card.codes))));
  }

  const oninput = () => (clearTimeout(waiting), (waiting = setTimeout(refresh, 200)));
  const draft = form({ class: "draft", oninput }, refresh,
    h("h1", {}, "Try it"), field("Headline", headline), field("Story", body),
    h("p", { class: "soft" }, "Nothing here is published or kept."));
  const poll = async () => (await gone(cited)).length && refresh();
  return { element: h("div", { class: "trial" }, draft, result), refresh, poll, focus: () => body.focus() };
}
