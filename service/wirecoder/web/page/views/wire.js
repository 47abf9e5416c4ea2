import { get } from "../kit/api.js";
import { empty } from "../kit/dom.js";
import { reader } from "../parts/reader.js";

/** @returns {View} */
export function wire() {
  const nothing = empty("Nothing on the wire yet", "Stories appear here as they are coded.");
  return reader({ title: "Wire", load: (range) => get("wire", range), nothing, live: true });
}
