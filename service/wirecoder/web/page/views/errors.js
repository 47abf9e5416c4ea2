// The stories that were wrongly given a code, or lacked it. Quality leads here.

import { lastAddress } from "../kit/address.js";
import { get } from "../kit/api.js";
import { empty, fill, h } from "../kit/dom.js";
import { reader } from "../parts/reader.js";
import { chip, ERRORS } from "../parts/story.js";

/** @param {Query} query @returns {View} */
export function errors({ code, since, open }) {
  const subject = h("span");
  let notes = /** @type {Map<string, string>} */ (new Map());

  /** @param {{limit: number}} range */
  async function load({ limit }) {
    /** @type {[Mistake[], CodeName]} */
    const [mistakes, name] = await Promise.all([get("quality/errors", { code, since, limit }), get("code", { code })]);
    fill(subject, "Where editors disagreed with the service about ", chip(name));
    notes = new Map(mistakes.map(({ kind, story }) => [story.id, ERRORS[kind]]));
    return mistakes.map(({ story }) => story);
  }

  const nothing = empty("No errors", "No story that can be shown had this code wrongly, or lacked it.");
  const view = reader({
    title: "Errors",
    load,
    nothing,
    first: open,
    detail: (card) => ({ note: notes.get(card.id) }),
  });
  const tools = h("div", { class: "tools" }, h("a", { href: lastAddress("quality") }, "‹ Quality"), subject);
  return { ...view, element: [tools, view.element] };
}
