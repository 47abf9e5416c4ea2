// A list of stories beside the one that is open: the frame of the wire, the review queue and search.

import { get, gone, onlyLatest } from "./api.js";
import { empty, fill, h, percent, time } from "./dom.js";
import { drafts, sheet } from "./sheet.js";
import { chips, holdMark, titleOf } from "./story.js";

const PAGE = 50;
const MOST = 500;

/**
 * `load(limit)` gives the list, and `storyPath` is the endpoint for one story. In a `queue`, a judged story leaves,
 * unless it is held, and the next one opens. An editor is never moved to another story otherwise, lest Enter confirm
 * the wrong one.
 */
export function reader({ title, load, storyPath = "story", nothing, queue = false, first = null }) {
  const list = h("ul", { role: "listbox", tabindex: "0", "aria-label": title });
  const heading = h("h1", {}, title);
  const more = h("button", { class: "plain", hidden: true, onclick: () => ((limit += PAGE), refresh()) }, "Show more");
  const pane = h("div", { class: "pane" });
  const back = h("button", { class: "plain back", onclick: () => element.classList.remove("reading") }, "‹ All stories");
  const element = h("div", { class: "reader" }, h("section", { class: "stories" }, heading, list, more), back, pane);
  const [latestList, latestStory] = [onlyLatest(), onlyLatest()];
  const rest = () => list.focus({ preventScroll: true });
  // The store hears of a correction a moment after it is accepted, and until then the queue still has the story.
  const judged = new Set();
  const isDue = (card) => !(queue && card.judged);
  let [cards, limit, chosen, open, drawn] = [[], PAGE, first, null, null];

  function row(card, place) {
    const attributes = { id: `story-${place}`, role: "option", "aria-selected": String(card.id === chosen) };
    const likeness = card.similarity !== null && h("span", {}, `${percent(card.similarity)} alike`);
    const unsaved = drafts.has(card.id) && h("strong", { class: "unsaved" }, "Unsaved changes");
    return h("li", { ...attributes, onclick: () => (element.classList.add("reading"), choose(card.id)) },
      h("span", { class: "dateline" }, holdMark(card), likeness, time(card.at), card.judged && h("span", {}, "✓ judged"), unsaved),
      h("b", { dir: "auto" }, titleOf(card)),
      chips(card));
  }

  function draw() {
    if (drawn === (drawn = JSON.stringify([cards, chosen, [...drafts.keys()]]))) return;
    fill(list, cards.map(row));
    fill(heading, title, queue && h("span", { class: "soft" }, `${cards.filter(isDue).length}${more.hidden ? "" : "+"} waiting`));
    list.setAttribute("aria-activedescendant", list.querySelector("[aria-selected=true]")?.id ?? "");
    element.classList.toggle("bare", !cards.length && !chosen);
  }

  async function read() {
    const card = await latestStory(get(storyPath, { id: chosen }).catch((error) => {
      if (error.status !== 404) throw error;
    }));
    if (!card) {
      open = null;
      drafts.delete(chosen);
      fill(pane, empty("This story is no longer here", "Choose another from the list, or press j."));
      if (!cards.length) choose(null);
    } else if (open) open.update(card);
    else fill(pane, (open = sheet(card, { saved, changed: draw, rest })).element);
  }

  function choose(id) {
    [chosen, open] = [id, null];
    draw();
    list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    if (id) return read();
    latestStory(Promise.resolve());
    fill(pane, nothing);
  }

  function move(step) {
    const next = cards[cards.findIndex((card) => card.id === chosen) + step];
    if (next) choose(next.id);
  }

  function saved(card) {
    const place = cards.findIndex((each) => each.id === card.id);
    const leaves = queue && !card.hold;
    if (leaves) judged.add(card.id);
    cards = cards.flatMap((each) => (each.id !== card.id ? each : leaves ? [] : { ...card, similarity: each.similarity }));
    if (queue && chosen === card.id) choose([...cards.slice(place), ...cards].find(isDue)?.id);
    draw();
  }

  async function refresh() {
    const found = await latestList(load(limit));
    more.hidden = found.length < limit || limit >= MOST;
    for (const id of judged) if (!found.some((card) => card.id === id)) judged.delete(id);
    cards = found.filter((card) => !judged.has(card.id));
    draw();
    await (chosen ? read() : choose(cards.find(isDue)?.id));
  }

  /** For a list that is too dear to load again at every poll. */
  async function recheck() {
    const ids = await gone(cards.map((card) => card.id));
    cards = cards.filter((card) => !ids.includes(card.id));
    draw();
    if (chosen) await read();
  }

  function undone(ids) {
    for (const id of ids) judged.delete(id);
    if (queue) choose(ids[0]);
    return refresh();
  }

  const moves = { j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1) };
  element.classList.toggle("reading", queue || Boolean(first));
  return { element, refresh, undone, focus: rest, recheck, keys: () => ({ ...moves, ...open?.keys }) };
}
