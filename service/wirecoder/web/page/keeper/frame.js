// What the keeper's views have in common: their menu, and the way back to a split in progress.

import { addressOf, lastAddress } from "../kit/address.js";
import { h } from "../kit/dom.js";
import { labelOf } from "../parts/story.js";
import { splitsInProgress } from "../work/splits.js";

const TABS = { vocabulary: "Codes", suspects: "Suspects", edits: "Edits", rules: "Rules" };

/** @param {string} [current] */
export function tabs(current) {
  const links = Object.entries(TABS).map(([name, title]) =>
    h("a", { href: lastAddress(name), "aria-current": name === current && "page" }, title),
  );
  const splits = splitsInProgress().map(({ name }) =>
    h("a", { class: "unsaved", href: addressOf("split", { code: name.code }) }, `Unfinished split of ${labelOf(name)}`),
  );
  return h("nav", { class: "tabs", "aria-label": "Vocabulary" }, links, current !== "split" && splits);
}

/** @param {string} current @param {string} title @param {string} advice @param {Child[]} children */
export const keeperPage = (current, title, advice, ...children) => [
  tabs(current),
  h("div", { class: "page" }, h("h1", {}, title), h("p", { class: "soft" }, advice), children),
];
