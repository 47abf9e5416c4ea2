// What the keeper's views have in common: their menu, and the way back to unfinished work.

import { addressOf, lastAddress } from "../kit/address.js";
import { h } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { labelOf } from "../parts/story.js";
import { splitsInProgress } from "../work/splits.js";
import { markCount } from "./marks.js";

const TABS = { vocabulary: "Codes", suspects: "Suspects", edits: "Edits", rules: "Rules" };

/** @param {string} [current] */
export function tabs(current) {
  const links = Object.entries(TABS).map(([name, title]) =>
    h("a", { href: lastAddress(name), "aria-current": name === current && "page" }, title),
  );
  const splits = splitsInProgress().map(({ name }) =>
    h("a", { class: "unsaved", href: addressOf("split", { code: name.code }) }, `Unfinished split of ${labelOf(name)}`),
  );
  const verdicts = h("a", { class: "unsaved", href: addressOf("suspects") }, count(markCount(), "unsaved verdict"));
  const unsaved = [current !== "split" && splits, current !== "suspects" && markCount() > 0 && verdicts];
  return h("nav", { class: "tabs", "aria-label": "Vocabulary" }, links, unsaved);
}

/** @param {string} current @param {string} title @param {string} advice @param {Child[]} children */
export const keeperPage = (current, title, advice, ...children) => [
  tabs(current),
  h("div", { class: "page" }, h("h1", {}, title), h("p", { class: "soft" }, advice), children),
];
