// The list beside the open story. A row is made again only when it has changed.

import { arrange, h, soft } from "../kit/dom.js";
import { listed, time } from "../kit/format.js";
import { isJudged, savedCodes, unsavedDraft } from "../work/drafts.js";
import { marked } from "./marks.js";
import { chips, labelOf, standing, titleOf } from "./story.js";

/** @typedef {{note?: string, passage?: string, marks?: import("./marks.js").Mark[], at?: string | null}} Detail */

let made = 0;

/** @param {string} title @param {(id: string) => unknown} choose @param {(card: Card) => Detail} detailOf */
export function rows(title, choose, detailOf) {
  const element = h("ul", { role: "listbox", tabindex: "0", "aria-label": title });
  let drawn = /** @type {Map<string, HTMLElement>} */ (new Map());

  /** @param {Card} card @param {CodeName[]} codes @param {boolean} isUnsaved */
  function row(card, codes, isUnsaved) {
    const { note, passage, marks = [], at = card.at } = detailOf(card);
    const attributes = { id: `story-${++made}`, role: "option", "data-story": !card.hold && card.id };
    return h(
      "li",
      { ...attributes, onclick: () => choose(card.id) },
      h(
        "span",
        { class: "dateline" },
        time(at),
        note && h("span", {}, note),
        standing(card),
        isUnsaved && h("strong", { class: "unsaved" }, "Unsaved changes"),
      ),
      h("b", { dir: "auto" }, marked(titleOf(card), marks)),
      passage && h("span", { class: "passage", dir: "auto" }, marked(passage, marks)),
      chips(codes),
      !card.judged && card.suggested.length > 0 && soft(`Suggested: ${listed(card.suggested.map(labelOf))}`),
    );
  }

  /** @param {Card[]} cards @param {Card | undefined} open */
  function draw(cards, open) {
    const before = drawn;
    drawn = new Map();
    element.removeAttribute("aria-activedescendant");
    for (const card of cards) {
      const given = savedCodes(card).map((name) => card.codes.find(({ code }) => code === name.code) ?? name);
      const codes = [...new Set([...given, ...card.codes.filter(({ by }) => by === "derived")])];
      const shown = /** @type {const} */ ([
        { ...card, judged: isJudged(card) },
        codes,
        Boolean(unsavedDraft(card)?.isUnsaved),
      ]);
      const key = JSON.stringify([shown, detailOf(card)]);
      const item = before.get(key) ?? row(...shown);
      item.ariaSelected = String(card === open);
      if (card === open) element.setAttribute("aria-activedescendant", item.id);
      drawn.set(key, item);
    }
    arrange(element, [...drawn.values()]);
  }

  const reveal = () => element.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  return { element, draw, reveal };
}
