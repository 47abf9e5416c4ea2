// The queue of suspect codings. Verdicts are marked, and then saved together.

import { tabs } from "../keeper/frame.js";
import { keepOnly, keyOf, markedAmong, markOf, setMark } from "../keeper/marks.js";
import { absence, age, lengthen, loadQueue } from "../keeper/queue.js";
import { worklist } from "../keeper/worklist.js";
import { get, isRefusal, onlyLatest, unlessOvertaken } from "../kit/api.js";
import { action, fill, h, onChange, soft } from "../kit/dom.js";
import { count, percent } from "../kit/format.js";
import { wereKeysMeant } from "../kit/keyed.js";
import { bind } from "../kit/keys.js";
import { notify } from "../kit/notice.js";
import { chip, labelOf, precedentList } from "../parts/story.js";
import { judge } from "../work/writes.js";

const KINDS = {
  wrong: { claim: "Should not have", accept: "Remove it", reject: "Keep it", precedents: "without" },
  missing: { claim: "Should have", accept: "Add it", reject: "Leave it out", precedents: "with" },
};

/** @param {SuspectCard} suspect */
function grounds(suspect) {
  const title = `Stories like it ${KINDS[suspect.kind].precedents} ${labelOf(suspect)}`;
  return suspect.precedents.length > 0 && [h("b", {}, title), precedentList(title, suspect.precedents)];
}

/** @returns {View} */
export function suspects() {
  let shown = /** @type {SuspectCard[]} */ ([]);
  const latest = onlyLatest();
  /** @type {SuspectQueue | undefined} */
  let loaded;

  /** Gives a function that takes the mark back. @param {SuspectCard} suspect @param {boolean | undefined} accept */
  function mark(suspect, accept) {
    const before = markOf(suspect);
    setMark(suspect, accept === before ? undefined : accept);
    draw();
    return () => mark(suspect, before);
  }

  /** @param {SuspectCard} suspect */
  function row(suspect) {
    const words = KINDS[suspect.kind];
    function verdict(/** @type {boolean} */ accept) {
      const attributes = {
        "aria-pressed": String(markOf(suspect) === accept),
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
    keys: (suspect) => ({
      y: () => mark(suspect, true),
      n: () => mark(suspect, false),
      Enter: saveIfMeant,
      "Ctrl+enter": () => saving.click(),
    }),
    beyond: (step) => step > 0 && !more.hidden && more.click(),
  });
  const saving = action({ class: "main", "aria-keyshortcuts": "Control+Enter", disabled: true }, save, "Save");
  const more = action({ class: "plain", hidden: true }, showMore, "Show more");
  const counted = soft();
  const status = h("div", { role: "status" });
  const drawStatus = onChange((/** @type {[SuspectQueue, boolean]} */ [queue, isEmpty]) =>
    fill(status, isEmpty ? absence(queue) : age(queue)),
  );

  function draw() {
    list.draw(shown);
    list.element.hidden = !shown.length;
    if (loaded) drawStatus([loaded, !shown.length]);
    const marked = markedAmong(shown).length;
    fill(saving, `Save ${count(marked, "verdict")}`);
    const total = more.hidden ? count(shown.length, "coding") : `${shown.length}+ codings`;
    fill(counted, shown.length > 0 && `${total} that may be wrong, the likeliest first`);
    saving.disabled = !marked;
  }

  async function saveIfMeant() {
    const marked = count(markedAmong(shown).length, "suspect");
    if (!saving.disabled && (await wereKeysMeant(`They marked ${marked}.`, "Cancel saves nothing."))) saving.click();
  }

  async function save() {
    const verdicts = markedAmong(shown);
    try {
      await judge(verdicts);
    } catch (error) {
      if (!isRefusal(error, 409) && !isRefusal(error, 404)) throw error;
      await refresh().catch(unlessOvertaken);
      throw new Error("Nothing was saved: some of these have been settled meanwhile. Your other verdicts are kept.");
    }
    for (const { suspect } of verdicts) setMark(suspect, undefined);
    await refresh().catch(unlessOvertaken);
    list.focus();
  }

  function showMore() {
    lengthen();
    return refresh();
  }

  async function refresh() {
    const isFirst = list.element.hidden;
    const { suspects, isCut, ...rest } = await latest(loadQueue());
    if (!element.isConnected) return;
    [shown, loaded, more.hidden] = [suspects, { ...rest, suspects: [] }, !isCut];
    const lost = rest.made ? keepOnly(shown) : 0;
    if (lost) notify(`Dropped ${count(lost, "verdict")} on what is no longer a suspect.`);
    draw();
    if (isFirst && document.activeElement?.tagName === "MAIN") list.focus();
  }

  /** Until the list is made. */
  async function poll() {
    if (loaded?.state === "ready") return;
    /** @type {SuspectQueue} */
    const { state, made } = await get("suspects/queue", { limit: 1 });
    if (state !== loaded?.state || made !== loaded.made) await refresh();
  }

  /** @param {Set<string>} ids */
  function drop(ids) {
    shown = shown
      .filter(({ story_id }) => !ids.has(story_id))
      .map((suspect) => ({ ...suspect, precedents: suspect.precedents.filter(({ id }) => !ids.has(id)) }));
    if (loaded?.made) keepOnly(shown);
    draw();
  }

  list.element.hidden = true;
  const bar = h(
    "div",
    { class: "tools bar" },
    h("h1", {}, "Suspects", counted),
    h("span", { class: "buttons" }, more, saving),
  );
  const element = h("div", { class: "results" }, bar, list.element, status);
  // While there are unsaved verdicts, the last save is not what the keeper means to undo.
  bind(element, () => {
    const last = markedAmong(shown).at(-1)?.suspect;
    return last ? { "Ctrl+z": () => mark(last, undefined) } : {};
  });
  return { element: [tabs("suspects"), element], refresh, poll, drop, revised: refresh };
}
