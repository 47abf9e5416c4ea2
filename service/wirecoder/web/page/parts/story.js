// How a story and its codes are drawn, wherever they appear.

import { codeAddress, storyAddress } from "../kit/address.js";
import { h, soft } from "../kit/dom.js";
import { percent, time } from "../kit/format.js";
import { foundMarks, marked } from "./marks.js";

/** @typedef {CardCode & {state?: "added" | "removed" | "suggested", number?: number}} ShownCode */

const COLOURS = 6;
/** @type {Record<string, string>} */
const SOURCES = { editor: "by an editor", derived: "broader code", archive: "archive", rule: "by a rule" };
/** @type {Record<string, string>} */
const ABSTENTIONS = {
  no_text: "There is no text to go by.",
  no_known_terms: "None of its words are in a coded story.",
  empty_index: "There are no coded stories to go by yet.",
  low_confidence: "No code was likely enough.",
  unfamiliar_language: "Too few coded stories are in its language.",
  ruled_out: "The editorial rules left no code.",
};

export const ERRORS = { wrong: "Wrongly given", missed: "Missed" };

/** @param {Card} card */
export const titleOf = (card) => card.headline || card.body.slice(0, 120) || card.id;

/** @param {CodeName} name */
export const labelOf = ({ code, label }) => label ?? code;

/** @param {number} place */
const colour = (place) => `colour-${place % COLOURS}`;

/** @param {ShownCode} code */
const isGiven = ({ state }) => state !== "removed" && state !== "suggested";

/** Agencies break their lines at a fixed width, and indent a paragraph. Short lines, as in a table, are kept. @param {string} text */
function unwrapped(text) {
  if (/.{101}/.test(text)) return text;
  return text.replace(/(?<=.{39}[^。\r\n])\r?\n(?=\S)/g, " ").replace(/(?<=\S)\r?\n(?=[ \t]+\S+( \S+){6})/g, "\n\n");
}

/** Whether it is held, judged or rewritten. @param {Card} card */
export function standing({ hold, embargo_until, judged, rewritten }) {
  const until = embargo_until && [" until ", time(embargo_until)];
  return [
    hold && h("strong", { class: "hold" }, hold === "withheld" ? "Withheld" : "Embargoed", until),
    judged ? h("span", {}, "✓ judged") : rewritten && h("strong", {}, "Rewritten since it was judged"),
  ];
}

/** Leads to the code's page. @param {CodeName} name */
export const codeLink = (name) =>
  h(
    "a",
    { class: "code-link", href: codeAddress(name.code), title: name.code, "data-key": `page ${name.code}` },
    labelOf(name),
  );

/** @param {CodeName} name @param {Child[]} more */
export const chip = (name, ...more) => h("span", { class: "chip" }, codeLink(name), more);

/** With no links, for a row that is itself to be clicked. @param {(CodeName & Partial<CardCode>)[]} codes */
export function chips(codes) {
  const shown = codes.map((code) =>
    h(
      "span",
      { class: "chip", title: code.code },
      labelOf(code),
      code.by === "model" && code.confidence ? h("i", {}, percent(code.confidence)) : null,
    ),
  );
  return h("span", { class: "chips" }, shown.length ? shown : h("i", {}, "No code"));
}

/** Every code at a glance, with its number, however far down its reasons are. @param {ShownCode[]} codes */
export function codeSummary(codes) {
  const shown = codes.map((code) =>
    h(
      "span",
      { class: `chip ${code.state ?? ""}`, title: code.code },
      code.number && h("i", {}, `${code.number} `),
      labelOf(code),
      code.state === "suggested" && h("i", {}, "suggested"),
    ),
  );
  return h("span", { class: "chips" }, shown);
}

/** A link that leaves the page if its story is held or killed. @param {string} id @param {string} headline */
export const storyLink = (id, headline) =>
  h("a", { href: storyAddress(id), "data-story": id, "data-key": `story ${id}`, dir: "auto" }, headline);

/** @param {string} title @param {Precedent[]} precedents */
export const precedentList = (title, precedents) =>
  h(
    "ul",
    { class: "precedents", "aria-label": title },
    precedents.map(({ id, headline }) => h("li", { "data-story": id }, storyLink(id, headline))),
  );

/** Each code's words are marked in its colour. @param {Card} card @param {ShownCode[]} codes @param {string[]} found */
export function storyText(card, codes, found = []) {
  const reasons = codes.flatMap((code, place) =>
    code.state === "removed" ? [] : code.terms.map((term) => ({ term, kind: colour(place), title: labelOf(code) })),
  );
  const [marks, text] = [[...foundMarks(found), ...reasons], { lang: card.language, dir: "auto" }];
  return [
    h("p", { class: "dateline" }, time(card.published ?? card.at), h("span", {}, card.id), standing(card)),
    card.headline && h("h2", text, marked(card.headline, marks)),
    h("div", { class: "body", ...text }, marked(unwrapped(card.body), marks)),
  ];
}

/**
 * Each code with its words and precedents, and then those that rules took away.
 * @param {Card} card @param {ShownCode[]} codes @param {(code: ShownCode) => Child} control
 */
export function codeList(card, codes, control = () => null) {
  const reasons = (/** @type {ShownCode} */ code) => [
    code.rule && h("div", { class: "soft" }, `Rule: ${code.rule}`),
    code.provisional && h("div", { class: "soft" }, "Provisional: learnt from a pretrained model, not from editors."),
    h(
      "div",
      { class: "terms" },
      code.terms.map((term) => h("mark", {}, term)),
    ),
    precedentList("Earlier stories with this code", code.precedents),
  ];
  const item = (/** @type {ShownCode} */ code, /** @type {number} */ place) =>
    h(
      "li",
      { class: `code ${colour(place)} ${code.state ?? ""}` },
      h(
        "div",
        { class: "code-name" },
        h("b", {}, code.state === "added" ? labelOf(code) : codeLink(code)),
        soft(code.state ?? SOURCES[code.by] ?? (code.confidence !== null && percent(code.confidence))),
        control(code),
      ),
      code.label && h("div", { class: "soft spelling" }, code.code),
      reasons(code),
    );
  const ruledOut = card.ruled_out.filter(({ code }) => !codes.some((each) => each.code === code));
  return [
    !codes.some(isGiven) && h("p", { class: "soft" }, ABSTENTIONS[card.abstention ?? ""] ?? "No code."),
    codes.length > 0 && h("ol", { class: "code-list" }, codes.map(item)),
    ruledOut.map((code) =>
      h(
        "p",
        { class: "soft" },
        chip(code),
        code.rule ? ` was taken away by the rule “${code.rule}”.` : " was taken away by a rule.",
      ),
    ),
  ];
}
