// Everything that the page sends, undoes and redoes. Each may be tried again after a failure, and counts once.

import { inParts, post } from "../kit/api.js";
import { action } from "../kit/dom.js";
import { count, listed } from "../kit/format.js";
import { notify } from "../kit/notice.js";
import { editorName } from "./editor.js";
import { attempt } from "./once.js";

/** @typedef {CodeName & {wanted: boolean}} Change */
/** @typedef {Named & {assignment_id: string | null, changes: Change[]}} Sending */

/** The ids of the corrections that this page has sent and undone, answered or not. */
const own = { sent: new Set(), undone: new Set() };
/** What has been accepted and not undone, by story id. */
const accepted = /** @type {Map<string, Sending[]>} */ (new Map());
/** @typedef {Named[] | (() => Promise<unknown>)} Step The corrections of a save, or what undoes an edit of the vocabulary. */
/** The latest last. */
const stacks = { undo: /** @type {Step[]} */ ([]), redo: /** @type {Step[]} */ ([]) };
let isRevising = false;

/** Fires `revised` with the ids of the stories whose corrections were undone or redone. */
export const revisions = new EventTarget();

/** Has the view load again, with the ids of any stories in particular. @param {string[]} ids */
export const announce = (ids) => revisions.dispatchEvent(new CustomEvent("revised", { detail: ids }));

/** @param {Named} named */
const nameOf = ({ story_id, correction_id }) => ({ story_id, correction_id });

/** @param {Named} named */
const keyOf = (named) => JSON.stringify(nameOf(named));

/** Whether this page made the correction or, if it is undone, undid it. @param {CardEdit} edit */
export const isOwn = ({ correction_id, undone }) => (undone ? own.undone : own.sent).has(correction_id);

/** The corrections that were accepted a moment ago, and that this card does not show yet. @param {Card} card */
export const pending = (card) =>
  [...card.earlier_ids, card.id]
    .flatMap((id) => accepted.get(id) ?? [])
    .filter((sent) => !card.edits.some((edit) => edit.correction_id === sent.correction_id));

/** The ids of the corrections in force, as far as this page knows. @param {Card} card */
export const inForce = (card) =>
  [...card.edits.filter((edit) => !edit.undone), ...pending(card)].map((each) => each.correction_id);

/**
 * @param {Card[]} cards @param {Change[]} changes None is a confirmation.
 * @param {(corrections: object[]) => Promise<string>} request Gives what to tell the editor.
 */
async function send(cards, changes, request) {
  const editor = await editorName();
  const codes = (/** @type {boolean} */ wanted) =>
    changes
      .filter((each) => each.wanted === wanted)
      .map(({ code }) => code)
      .sort();
  const said = changes.length ? { add: codes(true), remove: codes(false) } : { confirm: true };
  const tries = cards.map(({ id, assignment_id }) => {
    const { id: correction_id, answered } = attempt([id, assignment_id, said]);
    own.sent.add(correction_id);
    return { answered, about: { story_id: id, assignment_id, correction_id } };
  });
  const summary = await request(tries.map(({ about }) => ({ ...about, ...said, editor })));
  for (const { answered, about } of tries) {
    answered();
    accepted.set(about.story_id, [...(accepted.get(about.story_id) ?? []), { ...about, changes }]);
  }
  offer(
    "undo",
    tries.map(({ about }) => nameOf(about)),
    summary,
  );
}

/** Refused with 409 if the story is no longer as the card has it. @param {Card} card @param {Change[]} changes */
export const save = (card, changes) =>
  send([card], changes, async ([correction]) => {
    /** @type {{also_by: (string | null)[]}} */
    const { also_by } = await post("save", { correction, seen: inForce(card) });
    const summary = changes.length ? "Saved." : "Confirmed.";
    if (!also_by.length) return summary;
    const editors = listed(also_by.map((editor) => editor ?? "another editor"));
    return `${summary} It was judged at the same moment by ${editors}, whose changes count too.`;
  });

/** @param {Card[]} cards @param {CodeName} code */
export const give = (cards, code) =>
  send(cards, [{ ...code, wanted: true }], async (corrections) => {
    await post("corrections", corrections);
    return `Gave the code to ${count(cards.length, "story", "stories")}.`;
  });

/** All are recorded, or none. @param {{suspect: SuspectCard, accept: boolean}[]} verdicts */
export async function judge(verdicts) {
  const editor = await editorName();
  const tries = verdicts.map(({ suspect: { story_id, code, kind }, accept }) => {
    const said = { story_id, code, kind, accept };
    const { id, answered } = attempt(said);
    return { answered, verdict: { ...said, correction_id: id, editor } };
  });
  const sent = tries.map(({ verdict }) => verdict);
  await post("suspects/verdicts", sent);
  for (const { answered } of tries) answered();
  offer("undo", sent.map(nameOf), `Saved ${count(sent.length, "verdict")}.`);
}

/** @param {Named[]} corrections */
export async function undo(corrections) {
  const named = corrections.map(nameOf);
  for (const { correction_id } of named) own.undone.add(correction_id);
  const answers = await inParts(named, (some) => post("history/undo", { corrections: some }));
  for (const { story_id, correction_id } of named) {
    accepted.set(story_id, accepted.get(story_id)?.filter((sent) => sent.correction_id !== correction_id) ?? []);
  }
  const isNews = answers.some(({ undone }) => undone);
  revised("undo", named);
  offer("redo", named, isNews ? `Undid ${count(named.length, "correction")}.` : "That had been undone already.");
}

/** @param {Named[]} corrections */
export async function redo(corrections) {
  const [named, editor] = [corrections.map(nameOf), await editorName()];
  /** @type {Named[]} */
  const made = (await inParts(named, (some) => post("history/redo", { corrections: some, editor }))).flat();
  for (const { correction_id } of made) own.sent.add(correction_id);
  revised("redo", named);
  offer("undo", made, `Redid ${count(made.length, "correction")}.`);
}

/** Corrections leave a stack only once that has worked, so a second try is for the same ones. @param {"undo" | "redo"} verb @param {Named[]} named */
function revised(verb, named) {
  const done = new Set(named.map(keyOf));
  stacks[verb] = stacks[verb]
    .map((step) => (Array.isArray(step) ? step.filter((each) => !done.has(keyOf(each))) : step))
    .filter((step) => !Array.isArray(step) || step.length);
  announce(named.map((each) => each.story_id));
}

/** @param {"undo" | "redo"} verb @param {Step} named @param {string} summary */
export function offer(verb, named, summary) {
  stacks[verb].push(named);
  notify(
    summary,
    action({ "data-key": "revise" }, () => revise(verb, named), verb === "undo" ? "Undo" : "Redo"),
  );
}

/** @param {Step | undefined} step One that can be undone no longer. */
export function withdraw(step) {
  stacks.undo = stacks.undo.filter((each) => each !== step);
}

/** The last save or edit, unless others are named. @param {"undo" | "redo"} verb */
export async function revise(verb, named = stacks[verb].at(-1)) {
  if (!named) return notify(`Nothing to ${verb}.`);
  if (isRevising) return;
  isRevising = true;
  try {
    await (Array.isArray(named) ? { undo, redo }[verb](named) : named());
  } catch (error) {
    const again = action({ "data-key": "revise" }, () => revise(verb, named), "Try again");
    notify(`Could not ${verb} that. ${/** @type {Error} */ (error).message}`, again);
  } finally {
    isRevising = false;
  }
}
