// Marks words in a story's text.

import { h } from "../kit/dom.js";

/** @typedef {{term: string, kind: string, title?: string, mayGoOn?: boolean}} Mark `mayGoOn` also marks longer words. */

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー、。]/u;
const LETTER = String.raw`[[\p{L}\p{N}]--${UNSPACED.source}]`;
const SHORTEST_STEM = 5;

/** @param {Mark} mark */
function pattern({ term, mayGoOn }) {
  const spelt = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/ /g, "\\s+");
  return UNSPACED.test(term) ? `(${spelt})` : `(?<!${LETTER})(${spelt}${mayGoOn ? `${LETTER}*` : ""})(?!${LETTER})`;
}

/** @param {string[]} words Those that were searched for. @returns {Mark[]} */
export const foundMarks = (words) =>
  words.map((term) => ({ term, kind: "found", mayGoOn: term.length >= SHORTEST_STEM }));

/** Of two marks for one word, the earlier counts. @param {string} original @param {Mark[]} marks @returns {Child} */
export function marked(original, marks) {
  if (!marks.length) return original;
  const longestFirst = marks.toSorted((one, other) => other.term.length - one.term.length);
  const text = original.normalize("NFC");
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(new RegExp(longestFirst.map(pattern).join("|"), "giv"))) {
    const mark = longestFirst[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(done, match.index), h("mark", { class: mark?.kind, title: mark?.title }, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}
