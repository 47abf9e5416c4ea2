// Words, numbers and times, in the reader's own locale and zone.

import { h } from "./dom.js";

/** @param {number | null} share */
export const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);

/** @param {number} number @param {string} one */
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

/** @param {string[]} words */
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

/** With a capital and a full stop, unless it starts with a code. @param {string} text */
export const sentence = (text) =>
  text.replace(/^.(?!\S*[/:]\S)/, (first) => first.toUpperCase()).replace(/(?<![.?])$/, ".");

/** Whether a text has each of the words typed, in any case or width. @param {string} text @param {string} typed */
export function hasWords(text, typed) {
  const [within = "", sought = ""] = [text, typed].map((each) => each.normalize("NFKC").toLowerCase());
  return sought.split(/\s+/).every((word) => within.includes(word));
}

/** The date is left out if it is today's. @param {string | null} iso */
export function time(iso) {
  if (!iso) return null;
  const date = new Date(iso);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  return h("time", { datetime: iso }, date.toLocaleString([], { dateStyle, timeStyle: "short" }));
}

/** The instant that a date or time field stands for, or that so many days later. @param {string | undefined} local */
export function instant(local, daysLater = 0) {
  if (!local) return null;
  const date = new Date(local.includes("T") ? local : `${local}T00:00`);
  date.setDate(date.getDate() + daysLater);
  if (Number.isNaN(date.getTime())) throw new Error(`“${local}” is not a date.`);
  return date.getUTCFullYear() > 9999 || date.getUTCFullYear() < 1 ? null : date.toISOString();
}
