// Everything that the page sends, undoes and redoes. Each may be tried again after a failure, and counts once.

import { inParts, post } from "../kit/api.js";
import { action } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { notify } from "../kit/notice.js";
import { editorName } from "./editor.js";

/** @typedef {CodeName & {wanted: boolean}} Change */
/** @typedef {Named & {assignment_id: string | null, changes: Change[]}} Sending */

/** Ids by what their corrections say, until those are accepted: a try that failed may have arrived all the same. */
const unanswered = /** @type {Map<string, string>} */ (new Map());
/** The ids of the corrections that this page has sent and undone, answered or not. */
const own = { sent: new Set(), undone: new Set() };
/** What has been accepted and not undone, by story id. */
const accepted = /** @type {Map<string, Sending[]>} */ (new Map());
/** The corrections of each save, the latest last. */
const stacks = { undo: /** @type {Named[][]} */ ([]), redo: /** @type {Named[][]} */ ([]) };
let isRevising = false;

/** Fires `revised` with the ids of the stories whose corrections were undone or redone. */
export const revisions = new EventTarget();

// crypto.randomUUID is missing over plain HTTP.
const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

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
 * @param {(corrections: object[]) => Promise<unknown>} request @param {string} summary
 */
async function send(cards, changes, request, summary) {
  const editor = await editorName();
  const codes = (/** @type {boolean} */ wanted) =>
    changes
      .filter((each) => each.wanted === wanted)
      .map(({ code }) => code)
      .sort();
  const said = changes.length ? { add: codes(true), remove: codes(false) } : { confirm: true };
  const tries = cards.map(({ id, assignment_id }) => {
    const content = JSON.stringify([id, assignment_id, said]);
    const correction_id = unanswered.get(content) ?? newId();
    unanswered.set(content, correction_id);
    own.sent.add(correction_id);
    return { content, about: { story_id: id, assignment_id, correction_id } };
  });
  await request(tries.map(({ about }) => ({ ...about, ...said, editor })));
  for (const { content, about } of tries) {
    unanswered.delete(content);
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
  send(
    [card],
    changes,
    ([correction]) => post("save", { correction, seen: inForce(card) }),
    changes.length ? "Saved." : "Confirmed.",
  );

/** @param {Card[]} cards @param {CodeName} code */
export const give = (cards, code) =>
  send(
    cards,
    [{ ...code, wanted: true }],
    (corrections) => post("corrections", corrections),
    `Gave the code to ${count(cards.length, "story", "stories")}.`,
  );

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
    .map((some) => some.filter((each) => !done.has(keyOf(each))))
    .filter((some) => some.length);
  revisions.dispatchEvent(new CustomEvent("revised", { detail: named.map((each) => each.story_id) }));
}

/** @param {"undo" | "redo"} verb @param {Named[]} named @param {string} summary */
function offer(verb, named, summary) {
  stacks[verb].push(named);
  notify(
    summary,
    action({ "data-key": "revise" }, () => revise(verb, named), verb === "undo" ? "Undo" : "Redo"),
  );
}

/** The last save, unless others are named. @param {"undo" | "redo"} verb */
export async function revise(verb, named = stacks[verb].at(-1)) {
  if (!named) return notify(`Nothing to ${verb}.`);
  if (isRevising) return;
  isRevising = true;
  try {
    await { undo, redo }[verb](named);
  } catch (error) {
    const again = action({ "data-key": "revise" }, () => revise(verb, named), "Try again");
    notify(`Could not ${verb} that. ${/** @type {Error} */ (error).message}`, again);
  } finally {
    isRevising = false;
  }
}
