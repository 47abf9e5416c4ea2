import { get, gone, onlyLatest } from "./api.js";
import { choice, count, empty, field, fill, form, h } from "./dom.js";
import { about, newId, send } from "./editor.js";
import { chips, titleOf } from "./story.js";

const TYPICAL = 5;
const METHODS = { seeded: "Seeded", kmeans: "k-means", linking: "Linking" };

function group({ terms, stories }) {
  const boxes = stories.map(() => h("input", { type: "checkbox", checked: true }));
  const rows = stories.map((card, place) =>
    h("li", {}, h("label", { title: card.body }, boxes[place], h("span", {}, h("b", {}, titleOf(card)), chips(card)))));
  const others = rows.slice(TYPICAL);
  const id = newId();

  async function give(values) {
    const [code, ticked] = [values.code.trim(), stories.filter((_, place) => boxes[place].checked)];
    if (!ticked.length) throw new Error("Tick at least one story.");
    const summary = `${count(ticked.length, "story", "stories")} now coded ${code}.`;
    await send(ticked.map((card, place) => ({ ...about(card, `${id}-${place}`), add: [code] })), summary);
    fill(element, h("p", {}, `✓ ${summary}`));
  }

  const element = h("section", { class: "group" },
    h("h2", {}, terms.slice(0, 3).join(", "), h("span", { class: "soft" }, count(stories.length, "story", "stories"))),
    h("div", { class: "terms colour-0" }, terms.map((term) => h("mark", {}, term))),
    h("ul", {}, rows.slice(0, TYPICAL)),
    others.length > 0 && h("details", {}, h("summary", {}, `${others.length} more`), h("ul", {}, others)),
    form({}, give,
      h("input", { name: "code", required: true, placeholder: "topic/new-code", "aria-label": "New code" }),
      h("button", {}, "Give this code")));
  return element;
}

export function discover() {
  const groups = h("div", { class: "groups" }, h("p", { class: "soft" }, "Grouping…"));
  const latest = onlyLatest();
  let shown = [];
  const tools = form({ class: "tools", onchange: refresh }, refresh,
    field("Groups", h("input", { name: "clusters", type: "number", min: 1, max: 1000, placeholder: "Auto" })),
    field("Method", choice({ name: "method" }, METHODS)));

  async function refresh() {
    const found = await latest(get("clusters", Object.fromEntries(new FormData(tools))));
    shown = found.flatMap(({ stories }) => stories.map((card) => card.id));
    fill(groups, found.length ? found.map(group) : empty("No new subject in sight", "Groups appear when several unsure stories share their words."));
  }

  const advice = "Recent stories that the service was unsure of, by subject. A ticked story gets the new code and keeps those shown.";
  const element = h("div", { class: "page" }, h("h1", {}, "Discover"), h("p", { class: "soft" }, advice), tools, groups);
  return { element, refresh, poll: async () => (await gone(shown)).length && refresh(), undone: refresh };
}
