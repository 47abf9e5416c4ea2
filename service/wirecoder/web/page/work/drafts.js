// The one owner of an editor's unsaved changes. A draft lies on top of whatever the story now is, and lasts until it
// is saved or discarded: through other views, new versions, holds, and a reload. It holds none of the story's text.

import { inForce, isOwn, pending, save } from "./writes.js";

/** @typedef {import("./writes.js").Change} Change */
/** @typedef {{assignment_id: string | null, edits: string[], codes: CodeName[]}} Basis The story as the editor last took it in. */

const drafts = /** @type {Map<string, Draft>} */ (new Map());

/** Fires `change`. */
export const draftEvents = new EventTarget();

/** @param {CodeName} name */
const nameOf = ({ code, label }) => ({ code, label });

/** @param {CodeName[]} codes @param {Change[]} changes */
function changed(codes, changes) {
  const given = new Map(codes.map((each) => [each.code, each]));
  for (const change of changes) {
    if (change.wanted) given.set(change.code, nameOf(change));
    else given.delete(change.code);
  }
  return [...given.values()];
}

/** @param {CodeName[]} codes @param {string} code */
const has = (codes, code) => codes.some((each) => each.code === code);

/** With this page's corrections that the card lacks yet. Derived codes are no editor's to change. @param {Card} card */
export const savedCodes = (card) =>
  changed(
    card.codes.filter(({ by }) => by !== "derived").map(nameOf),
    pending(card).flatMap((sent) => sent.changes),
  );

/** @param {Card} card @returns {Basis} */
export const basisOf = (card) => ({ assignment_id: card.assignment_id, edits: inForce(card), codes: savedCodes(card) });

/** @param {Card} card */
export const isJudged = (card) =>
  card.judged || pending(card).some((sent) => sent.assignment_id === card.assignment_id);

/** What others have done to the story since `basis`, or null if nothing. @param {Basis} basis @param {Card} card */
export function clashWith(basis, card) {
  const unseen = card.edits.filter((edit) => !isOwn(edit) && edit.undone === basis.edits.includes(edit.correction_id));
  const isNewVersion = card.assignment_id !== basis.assignment_id;
  if (!isNewVersion && !unseen.length) return null;
  const codes = savedCodes(card);
  const added = codes.filter(({ code }) => !has(basis.codes, code));
  return { isNewVersion, edits: unseen, added, removed: basis.codes.filter(({ code }) => !has(codes, code)) };
}

export class Draft {
  /** @type {Change[]} */
  changes = [];
  /** @type {Change[] | null} Those of a save that is under way. */
  saving = null;
  /** @type {Change[]} What single keys have done, until the editor shows that it was meant. */
  keyed = [];
  /** What was left in the box for adding a code. */
  typed = "";

  /** @param {Basis} basis */
  constructor(basis) {
    this.basis = basis;
  }

  get isUnsaved() {
    return Boolean(this.changes.length || this.saving?.length || this.typed.trim());
  }

  /** The codes that saving would leave. @param {Card} card */
  codes(card) {
    return changed(savedCodes(card), [...(this.saving ?? []), ...this.changes]);
  }

  /** @param {Card} card @param {CodeName} name @param {boolean} wanted */
  want(card, name, wanted, { isByKey = false } = {}) {
    const others = this.keyed.filter(({ code }) => code !== name.code);
    // A second key for the same code takes the first back.
    this.keyed = isByKey && !has(this.keyed, name.code) ? [...others, { ...nameOf(name), wanted }] : others;
    this.changes = this.changes.filter(({ code }) => code !== name.code);
    if (has(this.codes(card), name.code) !== wanted) this.changes.push({ ...nameOf(name), wanted });
    keep();
  }

  /** @param {string} text */
  type(text) {
    this.typed = text;
    keep();
  }

  /** Changes made meanwhile stay in the draft, and so does everything if the save fails. @param {Card} card */
  async save(card) {
    const sent = this.changes;
    [this.saving, this.changes] = [sent, []];
    try {
      await save(card, sent);
      this.basis = basisOf(card);
    } catch (error) {
      const { changes: later, keyed } = this;
      [this.saving, this.changes] = [null, sent];
      for (const change of later) this.want(card, change, change.wanted);
      this.keyed = keyed;
      throw error;
    } finally {
      this.saving = null;
      keep();
    }
  }

  takeBack() {
    this.keyed = this.keyed.filter(({ code }) => code !== this.changes.at(-1)?.code);
    this.changes = this.changes.slice(0, -1);
    keep();
  }

  discard() {
    [this.changes, this.keyed, this.typed] = [[], [], ""];
    keep();
  }
}

/** The story's draft if it has one, under this id or an earlier one. @param {{id: string, earlier_ids?: string[]}} story */
export const unsavedDraft = ({ id, earlier_ids = [] }) =>
  [id, ...earlier_ids].map((each) => drafts.get(each)).find((draft) => draft?.isUnsaved || draft?.saving);

/** @param {Card} card */
export function openDraft(card) {
  const draft = unsavedDraft(card) ?? new Draft(basisOf(card));
  for (const id of card.earlier_ids) drafts.delete(id);
  drafts.set(card.id, draft);
  return draft;
}

export const unsavedIds = () => [...drafts].filter(([, draft]) => draft.isUnsaved).map(([id]) => id);

function keep() {
  const unsaved = [...drafts].filter(([, draft]) => draft.isUnsaved);
  const kept = unsaved.map(([id, { basis, typed, keyed, saving, changes }]) => {
    const unanswered = (saving ?? []).filter(({ code }) => !has(changes, code));
    return { id, basis, typed, keyed, changes: [...unanswered, ...changes] };
  });
  sessionStorage.setItem("drafts", JSON.stringify(kept));
  draftEvents.dispatchEvent(new Event("change"));
}

for (const { id, basis, ...rest } of JSON.parse(sessionStorage.getItem("drafts") ?? "[]")) {
  drafts.set(id, Object.assign(new Draft(basis), rest));
}

addEventListener("beforeunload", (event) => unsavedIds().length && event.preventDefault());
