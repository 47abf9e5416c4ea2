import { afterPause, onlyLatest, post } from "../kit/api.js";
import { empty, field, fill, form, h } from "../kit/dom.js";
import { codeList, storyText } from "../parts/story.js";

/** The text waits here while the editor is in another view. It may be unpublished, so it is stored nowhere. */
const kept = { headline: "", body: "" };

/** @returns {View} */
export function tryIt() {
  const headline = h("input", { dir: "auto", value: kept.headline });
  const body = h("textarea", { rows: 14, dir: "auto" });
  const result = h("div", { class: "pane" });
  const latest = onlyLatest();
  const refreshSoon = afterPause(refresh);

  async function refresh() {
    /** @type {Card} */
    const card = await latest(post("try", kept));
    if (!card.headline && !card.body)
      return fill(result, empty("Paste a story", "Its codes and their reasons appear as you type."));
    const codes = [
      ...card.codes,
      ...card.suggested.map((code) => ({ ...code, state: /** @type {const} */ ("suggested") })),
    ];
    const text = h(
      "article",
      { class: "story", tabindex: "0", "aria-label": "As it was read" },
      storyText(card, codes),
    );
    const list = h(
      "aside",
      { "aria-label": "Codes", tabindex: "0" },
      h("div", { class: "codes" }, codeList(card, codes)),
    );
    fill(result, h("div", { class: "sheet" }, text, list));
  }

  function oninput() {
    Object.assign(kept, { headline: headline.value, body: body.value });
    refreshSoon();
  }

  body.value = kept.body;
  const draft = form(
    { class: "draft", oninput },
    refresh,
    h("h1", {}, "Try it"),
    field("Headline", headline),
    field("Story", body),
    h("p", { class: "soft" }, "Nothing here is published, and the service keeps none of it."),
  );
  return { element: h("div", { class: "trial" }, draft, result), refresh, focus: () => body.focus() };
}
