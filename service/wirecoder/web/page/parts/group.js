// A group of stories in Discover. A code goes to exactly those that are in sight and ticked.

import { action, fill, h, soft } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { isJudged, savedCodes } from "../work/drafts.js";
import { give } from "../work/writes.js";
import { picker } from "./picker.js";
import { chip, chips, titleOf } from "./story.js";

const TYPICAL = 5;

/** What the editor has ticked or cleared, by story id. It outlasts a new grouping, and a visit to another view. */
const ticks = /** @type {Map<string, boolean>} */ (new Map());

/** @param {Group} found */
export function group(found) {
  let { terms, stories } = found;
  let isUnfolded = false;
  /** @type {CodeName | null} */
  let chosen = null;
  const typical = new Set(stories.slice(0, TYPICAL));

  const shown = () => stories.filter((card) => isUnfolded || typical.has(card) || ticks.get(card.id));
  const isTicked = (/** @type {Card} */ card) => !isJudged(card) && (ticks.get(card.id) ?? typical.has(card));
  const ticked = () => shown().filter(isTicked);

  const [head, list, folding, verdict] = [
    h("div"),
    h("ul"),
    h("div", { class: "buttons" }),
    h("div", { class: "buttons" }),
  ];
  const codeBox = picker({
    label: "Code for these stories",
    placeholder: found.scheme ? `A code in ${found.scheme}, old or new` : "A code, old or new",
    mayMake: true,
    choose,
  });
  const button = action({ class: "main" }, send);
  const element = h("section", { class: "group", tabindex: "-1" }, head, list, folding, codeBox.element, verdict);

  /** @param {Card} card */
  function row(card) {
    function onchange() {
      ticks.set(card.id, box.checked);
      drawVerdict();
    }
    const box = h("input", {
      type: "checkbox",
      checked: isTicked(card),
      disabled: isJudged(card),
      "data-key": card.id,
      onchange,
    });
    const text = h("span", {}, h("b", { dir: "auto" }, titleOf(card)), chips(savedCodes(card)));
    return h("li", { "data-story": card.id }, h("label", { title: card.body }, box, text));
  }

  /** @param {boolean} [tick] What to do with every story, if anything. */
  function unfold(tick) {
    isUnfolded ||= tick === undefined;
    if (tick !== undefined) for (const card of shown()) ticks.set(card.id, tick);
    draw();
  }

  function draw() {
    const folded = stories.length - shown().length;
    element.hidden = !stories.length;
    fill(
      head,
      h("h2", {}, terms.slice(0, 3).join(", "), soft(count(stories.length, "story", "stories"))),
      h(
        "div",
        { class: "terms colour-0" },
        terms.map((term) => h("mark", {}, term)),
      ),
    );
    fill(list, shown().map(row));
    fill(
      folding,
      folded > 0 && action({ class: "plain" }, () => unfold(), `Show ${folded} more`),
      action({ class: "plain", "data-key": "all" }, () => unfold(true), "Tick these"),
      action({ class: "plain", "data-key": "none" }, () => unfold(false), "Clear"),
    );
    drawVerdict();
  }

  function drawVerdict() {
    fill(button, `Give to ${count(ticked().length, "story", "stories")}`);
    fill(verdict, chosen && h("span", { class: "chips" }, chip(chosen)), button);
  }

  /** @param {CodeName} code */
  function choose(code) {
    chosen = code;
    drawVerdict();
    button.focus();
  }

  async function send() {
    const cards = ticked();
    if (!(await codeBox.settle())) return;
    if (!cards.length) throw new Error("Tick at least one story.");
    if (!chosen) return codeBox.input.focus();
    await give(cards, chosen);
    draw();
  }

  /** The group's words may have been those of the stories that have gone. @param {Set<string>} ids */
  function drop(ids) {
    if (!stories.some((card) => ids.has(card.id))) return;
    stories = stories.filter((card) => !ids.has(card.id));
    const words = stories
      .map((card) => `${card.headline} ${card.body}`)
      .join(" ")
      .toLowerCase();
    terms = terms.filter((term) => words.includes(term.toLowerCase()));
    draw();
  }

  draw();
  return { element, draw, drop };
}
