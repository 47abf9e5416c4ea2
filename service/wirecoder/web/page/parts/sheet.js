// One story, open for correction. It only shows the story and its draft: `work/drafts.js` owns the changes.

import { addressOf } from "../kit/address.js";
import { isRefusal } from "../kit/api.js";
import { action, fill, h, onChange } from "../kit/dom.js";
import { listed } from "../kit/format.js";
import { basisOf, clashWith, isJudged, openDraft } from "../work/drafts.js";
import { picker } from "./picker.js";
import { slots } from "./slots.js";
import { chips, codeList, labelOf, storyText } from "./story.js";

/** @typedef {import("./story.js").ShownCode} ShownCode */

const LAST_DIGIT = 9;

/** @param {NonNullable<ReturnType<typeof clashWith>>} clash */
function inWords({ isNewVersion, edits, added, removed }) {
  const editors = [...new Set(edits.filter((edit) => !edit.undone).map((edit) => edit.editor ?? "another editor"))];
  return [
    isNewVersion && "A new version has arrived.",
    editors.length > 0 && `Judged meanwhile by ${listed(editors)}.`,
    edits.some((edit) => edit.undone) && "A correction has been undone.",
    added.length > 0 && `Added: ${listed(added.map(labelOf))}.`,
    removed.length > 0 && `Removed: ${listed(removed.map(labelOf))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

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
  const [list, summary, news] = [
    h("div", { class: "codes" }),
    h("div", { class: "summary" }),
    h("div", { class: "news", role: "alert" }),
  ];
  const button = action({ class: "main", "aria-keyshortcuts": "Enter" }, save);
  const discard = action({ class: "plain" }, discardChanges, "Discard changes");
  const more = h("a", {}, "More like this");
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
      toggle(code);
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
    fill(summary, chips(draft.codes(shown)));
    Object.assign(more, { hidden: Boolean(shown.hold), href: addressOf("search", { like: shown.id }) });
  });
  const drawNews = onChange((/** @type {string[]} */ lines) =>
    fill(
      news,
      lines.filter(Boolean).map((line) => h("p", {}, line)),
    ),
  );
  const drawButton = onChange((/** @type {string} */ verb) => fill(button, verb));

  function draw() {
    const clash = clashWith(opened, card);
    const advice = wasRefused
      ? "Nothing is saved yet. Check the codes, then save again."
      : clash && draft.isUnsaved
        ? "Your changes are kept."
        : "";
    drawStory([{ ...card, judged: isJudged(card) }, rows(card, draft)]);
    drawNews([clash ? inWords(clash) : "", advice]);
    drawButton(draft.isUnsaved ? "Save changes" : "Confirm");
    discard.hidden = !draft.isUnsaved;
    changed();
  }

  /** Gives a function that takes the change back. @param {CodeName} code @param {boolean} wanted */
  function want(code, wanted) {
    draft.want(card, code, wanted);
    draw();
    return () => want(code, !wanted);
  }

  /** @param {ShownCode | undefined} code */
  const toggle = (code) => code && want(code, code.state === "removed" || code.state === "suggested");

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
      if (!isRefusal(error, 409)) throw error;
      await reload();
      return false;
    }
  }

  async function save() {
    if (isBusy || draft.saving) return;
    isBusy = true;
    try {
      if (!(await adder.settle())) return;
      rest();
      wasRefused = !(await send());
      if (wasRefused) draft.basis = basisOf(card);
      else opened = draft.basis;
      if (!wasRefused && !draft.isUnsaved) done();
    } finally {
      isBusy = false;
      draw();
    }
  }

  adder.input.value = draft.typed;
  draw();
  const actions = h("div", { class: "actions" }, news, summary, adder.element, button, more, discard);
  return {
    element: h("div", { class: "sheet" }, text, h("aside", { "aria-label": "Codes", tabindex: "0" }, actions, list)),
    /** @param {Card} newer */
    update(newer) {
      card = newer;
      draw();
    },
    /** @returns {import("../kit/keys.js").Keys} */
    keys: () => ({
      Enter: save,
      a: () => adder.input.focus(),
      s: () => toggle(rows(card, draft).find(({ state }) => state === "suggested")),
      m: () => more.hidden || more.click(),
      ...Object.fromEntries(
        rows(card, draft).flatMap((code) => (code.number ? [[code.number, () => toggle(code)]] : [])),
      ),
    }),
  };
}
