// A list to work down, beside the text of the story that is chosen: the frame of the suspects and of a split's review.

import { storyAddress } from "../kit/address.js";
import { get, isRefusal, onlyLatest } from "../kit/api.js";
import { fill, h } from "../kit/dom.js";
import { bind } from "../kit/keys.js";
import { chip, storyText } from "../parts/story.js";

/**
 * @template Item
 * @param {object} options
 * @param {string} options.title
 * @param {(item: Item) => string} options.storyOf
 * @param {(item: Item) => string} [options.keyOf] If a story may be listed twice.
 * @param {(item: Item) => Child} options.row Its controls need a `data-key`, to keep the focus when it is drawn again.
 * @param {(item: Item) => import("../kit/keys.js").Keys} options.keys
 * @param {(item: Item) => Child} [options.grounds] What is shown above the story.
 * @param {() => string[]} [options.found] Words to mark in it.
 * @param {(step: 1 | -1) => unknown} [options.beyond] Called on a step past either end.
 */
export function worklist({ title, storyOf, keyOf = storyOf, row, keys, grounds, found, beyond }) {
  const list = h("ol", { class: "entries", tabindex: "0", "aria-label": title });
  const pane = h("article", { class: "story pane", tabindex: "0", "aria-label": "Story" });
  const latest = onlyLatest();
  let items = /** @type {Item[]} */ ([]);
  let chosen = /** @type {Item | undefined} */ (undefined);
  const lines = /** @type {Map<Item, HTMLElement>} */ (new Map());

  /** @param {Item} item */
  async function read(item) {
    const id = storyOf(item);
    /** @type {Card | null} */
    const card = await latest(
      get("story", { id }).catch((error) => (isRefusal(error, 404) ? null : Promise.reject(error))),
    );
    if (!card || chosen !== item) return;
    const open = h("a", { href: storyAddress(id) }, "Open this story");
    const codes = h(
      "p",
      { class: "chips" },
      card.codes.map((code) => chip(code)),
      open,
    );
    fill(pane, h("div", { "data-story": id }, grounds?.(item), codes, storyText(card, [], found?.())));
  }

  /** @param {Item | undefined} item */
  function choose(item) {
    const before = chosen;
    chosen = item;
    for (const [each, line] of lines) line.ariaCurrent = each === item ? "true" : null;
    if (!item || !before || keyOf(item) !== keyOf(before)) fill(pane);
    // A list that has been loaded again has new items, and their stories' codes may have changed.
    if (item && item !== before) read(item);
  }

  /** @param {Item | undefined} item */
  function goTo(item) {
    const line = item && lines.get(item);
    line?.focus({ preventScroll: true });
    line?.scrollIntoView({ block: "nearest" });
  }

  /** @param {1 | -1} step */
  function move(step) {
    const next = chosen && items[items.indexOf(chosen) + step];
    if (next) goTo(next);
    else beyond?.(step);
  }

  /** The keeper's place is kept: at the same item, or else the next that remains. @param {Item[]} shown */
  function draw(shown = items) {
    const byKey = new Map(shown.map((item) => [keyOf(item), item]));
    const onward = chosen ? items.slice(items.indexOf(chosen)) : [];
    const next = onward.map((item) => byKey.get(keyOf(item))).find(Boolean) ?? shown[0];
    items = shown;
    lines.clear();
    for (const item of items) {
      const attributes = { tabindex: "-1", "data-story": storyOf(item), "data-key": keyOf(item) };
      lines.set(item, h("li", { ...attributes, onfocusin: () => choose(item) }, row(item)));
    }
    fill(list, [...lines.values()]);
    choose(next);
  }

  const [down, up] = [() => move(1), () => move(-1)];
  const element = h("div", { class: "worklist" }, list, pane);
  bind(list, () => ({ ArrowDown: down, ArrowUp: up }));
  bind(element, () => ({ j: down, k: up, ...(chosen && keys(chosen)) }));
  return { element, draw, move, goTo, focus: () => list.focus(), rewind: () => list.scrollTo(0, 0) };
}
