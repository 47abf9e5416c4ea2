// The queue of suspect codings. Verdicts are marked, and then saved together.

import { tabs } from "../keeper/frame.js";
import { worklist } from "../keeper/worklist.js";
import { get, isRefusal, onlyLatest } from "../kit/api.js";
import { action, empty, fill, h, soft } from "../kit/dom.js";
import { count, percent } from "../kit/format.js";
import { bind } from "../kit/keys.js";
import { chip, labelOf, precedentList } from "../parts/story.js";
import { judge } from "../work/writes.js";

const PAGE = 50;
const MOST = 1000;
const KINDS = {
  wrong: { claim: "Should not have", accept: "Remove it", reject: "Keep it", precedents: "without" },
  missing: { claim: "Should have", accept: "Add it", reject: "Leave it out", precedents: "with" },
};

/** Whether each suspect is accepted, until that is saved. It outlasts a visit to another view. */
const marks = /** @type {Map<string, boolean>} */ (new Map());
let limit = PAGE;

/** @param {SuspectCard} suspect */
const keyOf = ({ story_id, code, kind }) => JSON.stringify([story_id, code, kind]);

/** @param {SuspectCard} suspect */
function grounds(suspect) {
  const title = `Stories like it ${KINDS[suspect.kind].precedents} ${labelOf(suspect)}`;
  return suspect.precedents.length > 0 && [h("b", {}, title), precedentList(title, suspect.precedents)];
}

/** @returns {View} */
export function suspects() {
  let shown = /** @type {SuspectCard[]} */ ([]);
  const latest = onlyLatest();
  const marked = () => shown.filter((suspect) => marks.has(keyOf(suspect)));

  /** Gives a function that takes the mark back. @param {SuspectCard} suspect @param {boolean | undefined} accept */
  function mark(suspect, accept) {
    const before = marks.get(keyOf(suspect));
    if (accept === undefined || accept === before) marks.delete(keyOf(suspect));
    else marks.set(keyOf(suspect), accept);
    draw();
    return () => mark(suspect, before);
  }

  /** @param {SuspectCard} suspect */
  function row(suspect) {
    const words = KINDS[suspect.kind];
    function verdict(/** @type {boolean} */ accept) {
      const attributes = {
        "aria-pressed": String(marks.get(keyOf(suspect)) === accept),
        "aria-keyshortcuts": accept ? "y" : "n",
        "data-key": `${keyOf(suspect)} ${accept}`,
      };
      function choose() {
        mark(suspect, accept);
        // Enter should now save, and not press the button again.
        list.goTo(suspect);
      }
      return action(attributes, choose, accept ? words.accept : words.reject);
    }
    const claim = h(
      "span",
      { class: "claim" },
      words.claim,
      " ",
      chip(suspect),
      " ",
      soft(percent(suspect.confidence)),
    );
    return [
      h("b", { dir: "auto" }, suspect.headline),
      h("div", { class: "buttons" }, claim, verdict(true), verdict(false)),
    ];
  }

  const list = worklist({
    title: "Suspects",
    storyOf: (/** @type {SuspectCard} */ suspect) => suspect.story_id,
    keyOf,
    row,
    grounds,
    keys: (suspect) => ({ y: () => mark(suspect, true), n: () => mark(suspect, false), Enter: () => saving.click() }),
    beyond: (step) => step > 0 && !more.hidden && more.click(),
  });
  const saving = action({ class: "main", "aria-keyshortcuts": "Enter", disabled: true }, save, "Save");
  const more = action({ class: "plain", hidden: true }, showMore, "Show more");
  const counted = soft();
  const nothing = h(
    "div",
    {},
    empty("Looking for suspects…", "The first search of a large store takes a few minutes."),
  );

  function draw() {
    list.draw(shown);
    [list.element.hidden, nothing.hidden] = [!shown.length, shown.length > 0];
    fill(saving, `Save ${count(marked().length, "verdict")}`);
    fill(counted, `${shown.length}${more.hidden ? "" : "+"} codings that are probably mistakes, the likeliest first`);
    saving.disabled = !marked().length;
  }

  async function save() {
    const verdicts = marked().map((suspect) => ({ suspect, accept: Boolean(marks.get(keyOf(suspect))) }));
    try {
      await judge(verdicts);
    } catch (error) {
      if (!isRefusal(error, 409) && !isRefusal(error, 404)) throw error;
      await refresh();
      throw new Error("Nothing was saved: some of these have been settled meanwhile. Your other verdicts are kept.");
    }
    for (const { suspect } of verdicts) marks.delete(keyOf(suspect));
    await refresh();
    list.focus();
  }

  function showMore() {
    limit = Math.min(MOST, limit + PAGE);
    return refresh();
  }

  async function refresh() {
    const isFirst = list.element.hidden;
    shown = await latest(get("suspects", { limit }));
    more.hidden = shown.length < limit || limit === MOST;
    fill(nothing, empty("No suspects", "No stored coding looks like a mistake."));
    draw();
    if (isFirst && document.activeElement?.tagName === "MAIN") list.focus();
  }

  /** @param {Set<string>} ids */
  function drop(ids) {
    shown = shown
      .filter(({ story_id }) => !ids.has(story_id))
      .map((suspect) => ({ ...suspect, precedents: suspect.precedents.filter(({ id }) => !ids.has(id)) }));
    draw();
  }

  list.element.hidden = true;
  const bar = h(
    "div",
    { class: "tools bar" },
    h("h1", {}, "Suspects", counted),
    h("span", { class: "buttons" }, more, saving),
  );
  const element = h("div", { class: "results" }, bar, nothing, list.element);
  // While there are unsaved verdicts, the last save is not what the keeper means to undo.
  bind(element, () => {
    const last = shown.find((suspect) => keyOf(suspect) === [...marks.keys()].at(-1));
    return last ? { "Ctrl+z": () => mark(last, undefined) } : {};
  });
  return { element: [tabs("suspects"), element], refresh, drop, revised: refresh };
}
