// One story, open for correction. It only shows the story and its draft: `work/drafts.js` owns the changes.

import { addressOf } from "../kit/address.js";
import { Refusal } from "../kit/api.js";
import { action, fill, h, onChange } from "../kit/dom.js";
import { listed } from "../kit/format.js";
import { wereKeysMeant } from "../kit/keyed.js";
import { notify } from "../kit/notice.js";
import { basisOf, clashWith, isJudged, openDraft } from "../work/drafts.js";
import { news } from "./news.js";
import { picker } from "./picker.js";
import { slots } from "./slots.js";
import { codeList, codeSummary, labelOf, storyText } from "./story.js";

/** @typedef {import("./story.js").ShownCode} ShownCode */

const LAST_DIGIT = 9;

/** @param {import("../work/writes.js").Change[]} changes */
const inWords = (changes) =>
  `They ${listed(changes.map((change) => `${change.wanted ? "added" : "removed"} ${labelOf(change)}`))}.`;

/**
 * @param {Card} first
 * @param {object} reader
 * @param {() => Promise<unknown>} reader.reload Reads the story again, and calls `update`.
 * @param {() => unknown} reader.done Called once a save has left nothing unsaved.
 * @param {() => void} reader.changed
 * @param {() => void} reader.rest Takes the focus back when a control is done with it.
 * @param {string[]} reader.found Words to mark.
 */
export function sheet(first, { reload, done, changed, rest, found }) {
  const draft = openDraft(first);
  const rows = slots();
  let [card, opened, isBusy, wasRefused] = [first, draft.basis, false, false];

  const text = h("article", { class: "story", tabindex: "0", "aria-label": "Story" });
  const [list, summary] = [
    h("div", { class: "codes" }),
    h("div", { class: "summary", role: "group", tabindex: "0", "aria-label": "All codes" }),
  ];
  const banner = news();
  const button = action({ class: "main" }, save);
  const discard = action({ class: "plain" }, discardChanges, "Discard changes");
  const more = h("a", {}, "More like this");
  const past = h("a", {}, "Corrections");
  const adder = picker({
    label: "Add a code",
    placeholder: "Add a code (a)",
    mayMake: true,
    choose: (code) => want(code, true),
    typed(typed) {
      draft.type(typed);
      draw();
    },
    leave: rest,
  });

  /** @param {ShownCode} code */
  function control(code) {
    if (!code.number) return null;
    const verb = code.state === "removed" ? "Put back" : code.state === "suggested" ? "Accept" : "Remove";
    function onclick(/** @type {MouseEvent} */ event) {
      toggle(code, false);
      // After a click, Enter should save. Someone who came by Tab keeps their place.
      if (event.detail) rest();
    }
    const attributes = {
      class: "plain",
      "aria-label": `${verb} ${labelOf(code)}`,
      "data-key": `code ${code.code}`,
      onclick,
    };
    return h("button", { ...attributes, "aria-keyshortcuts": code.number <= LAST_DIGIT && code.number }, verb);
  }

  const drawStory = onChange((/** @type {[Card, ShownCode[]]} */ [shown, codes]) => {
    fill(text, storyText(shown, codes, found));
    fill(list, codeList(shown, codes, control));
    fill(summary, codeSummary(codes));
    Object.assign(more, { hidden: Boolean(shown.hold), href: addressOf("search", { like: shown.id }) });
    Object.assign(past, {
      hidden: Boolean(shown.hold) || !shown.edits.length,
      href: addressOf("history", { story: shown.id }),
    });
  });
  const drawButton = onChange((/** @type {string} */ verb) => fill(button, verb));

  function draw() {
    drawStory([{ ...card, judged: isJudged(card) }, rows(card, draft)]);
    banner.draw({ clash: clashWith(opened, card), wasRefused, isUnsaved: draft.isUnsaved });
    drawButton(draft.isUnsaved ? "Save changes" : "Confirm");
    button.ariaKeyShortcuts = draft.keyed.length ? "Control+Enter" : "Enter";
    discard.hidden = !draft.isUnsaved;
    changed();
  }

  /** Gives a function that takes the change back. @param {CodeName} code @param {boolean} wanted */
  function want(code, wanted, isByKey = false) {
    draft.want(card, code, wanted, { isByKey });
    draw();
    return () => want(code, !wanted, isByKey);
  }

  /** @param {ShownCode | undefined} code */
  const toggle = (code, isByKey = true) =>
    code && want(code, code.state === "removed" || code.state === "suggested", isByKey);

  function takeBack() {
    draft.takeBack();
    draw();
  }

  function discardChanges() {
    draft.discard();
    adder.input.value = "";
    draw();
    rest();
  }

  /** False if the story has changed in a way that the editor may not have noticed. */
  async function send() {
    if (clashWith(draft.basis, card)) return false;
    try {
      await draft.save(card);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status !== 409) throw new Error(`Could not save. ${error.message}`);
      await reload();
      return false;
    }
  }

  async function save() {
    if (isBusy || draft.saving) return;
    isBusy = true;
    draft.keyed = [];
    try {
      if (!(await adder.settle())) return;
      rest();
      wasRefused = !(await send());
      if (wasRefused) {
        draft.basis = basisOf(card);
        return notify("Not saved: the story has changed.");
      }
      opened = draft.basis;
      if (!draft.isUnsaved) done();
    } finally {
      isBusy = false;
      draw();
    }
  }

  async function saveIfMeant() {
    const { keyed } = draft;
    if (!keyed.length || (await wereKeysMeant(inWords(keyed), "Cancel takes that back."))) return save();
    for (const change of keyed) want(change, !change.wanted);
  }

  adder.input.value = draft.typed;
  draw();
  const actions = h(
    "div",
    { class: "actions" },
    banner.element,
    adder.element,
    button,
    summary,
    h("div", { class: "buttons" }, more, past, discard),
  );
  return {
    element: h("div", { class: "sheet" }, text, h("aside", { "aria-label": "Codes", tabindex: "0" }, actions, list)),
    /** @param {Card} newer */
    update(newer) {
      card = newer;
      draw();
    },
    /** @returns {import("../kit/keys.js").Keys} */
    keys: () => ({
      // While there are unsaved changes, those are what an editor means to undo.
      ...(draft.changes.length > 0 && { "Ctrl+z": takeBack }),
      Enter: saveIfMeant,
      "Ctrl+enter": save,
      a: () => adder.input.focus(),
      s: () => toggle(rows(card, draft).find(({ state }) => state === "suggested")),
      m: () => more.hidden || more.click(),
      ...Object.fromEntries(
        rows(card, draft).flatMap((code) => (code.number ? [[code.number, () => toggle(code)]] : [])),
      ),
    }),
  };
}
