import { get } from "../kit/api.js";
import { empty } from "../kit/dom.js";
import { reader } from "../parts/reader.js";

/** @param {Query} query @returns {View} */
export function review({ open }) {
  const nothing = empty("All caught up", "Stories that need a second look appear here.");
  return reader({
    title: "Review",
    load: (range) => get("review", range),
    nothing,
    first: open,
    live: true,
    queue: true,
  });
}
