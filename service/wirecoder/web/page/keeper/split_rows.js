// How a split's stories and totals are drawn.

import { h, soft } from "../kit/dom.js";
import { labelOf } from "../parts/story.js";

const LAST_DIGIT = 9;
const GROUNDS = { likeness: "By likeness", words: "By its words", example: "Already in a part" };
export const KINDS = { "": "All", ...GROUNDS, chosen: "Your choice", changed: "New or changed" };

/** How many stories each part is to have. @param {import("../work/splits.js").Sharing} sharing */
export function totals(sharing) {
  const given = sharing.proposal.stories.map((story) => sharing.codes(story));
  const total = (/** @type {string} */ name, /** @type {string[][]} */ some) =>
    h("span", { class: "chip" }, name, h("i", {}, some.length.toLocaleString()));
  const parts = sharing.proposal.parts.map((part) =>
    total(
      labelOf(part),
      given.filter((codes) => codes.includes(part.code)),
    ),
  );
  return h(
    "span",
    { class: "chips" },
    parts,
    total(
      "No part",
      given.filter((codes) => !codes.length),
    ),
  );
}

/** @param {import("../work/splits.js").Sharing} sharing @param {ProposedStory} story @param {(codes: string[]) => unknown} give */
export function storyRow(sharing, story, give) {
  const given = sharing.codes(story);
  const tick = (/** @type {CodeName} */ { code, label }, /** @type {number} */ at) => {
    const checked = given.includes(code);
    const onchange = () => give(checked ? given.filter((each) => each !== code) : [...given, code]);
    const box = h("input", { type: "checkbox", checked, "data-key": `${story.id} ${code}`, onchange });
    return h(
      "label",
      { class: "tick" },
      box,
      label ?? code,
      at < LAST_DIGIT && h("kbd", { "aria-hidden": "true" }, at + 1),
    );
  };
  const note = sharing.choices.has(story.id) ? "chosen" : sharing.changed.has(story.id) ? "changed" : story.ground;
  return [
    h("p", { class: "titled" }, h("b", { dir: "auto" }, story.headline), soft(KINDS[note])),
    h("div", { class: "buttons", role: "group", "aria-label": "Parts" }, sharing.proposal.parts.map(tick)),
  ];
}
