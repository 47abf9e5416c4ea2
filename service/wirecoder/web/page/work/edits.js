// The keeper's edits of the vocabulary. Each may be tried again after a failure, and counts once.

import { isRefusal, post } from "../kit/api.js";
import { notify } from "../kit/notice.js";
import { editorName } from "./editor.js";
import { attempt } from "./once.js";
import { announce, offer, withdraw } from "./writes.js";

const DONE = { rename: "Renamed.", merge: "Merged.", retire: "Retired.", split: "Split.", undo: "Undid the edit." };

/** What undoes each edit that this page has made, by its id. */
const steps = /** @type {Map<string, () => Promise<unknown>>} */ (new Map());

/** Refused with 409 if another keeper has come first. @param {Edit["kind"]} kind @param {object} asked */
export async function sendEdit(kind, asked) {
  const editor = await editorName();
  const { id, answered } = attempt([kind, asked]);
  /** @type {Edit} */
  const made = await post(`vocabulary/${kind}`, { ...asked, id, editor });
  answered();
  const step = () => undoEdit(made);
  steps.set(made.id, step);
  if (kind === "undo") notify(DONE[kind]);
  else offer("undo", step, DONE[kind]);
  return made;
}

/** The view is brought up to date whether or not that works. @param {Edit} edit */
export async function undoEdit({ id }) {
  try {
    await sendEdit("undo", { undoes: id });
    withdraw(steps.get(id));
  } catch (error) {
    if (isRefusal(error, 409)) withdraw(steps.get(id));
    throw error;
  } finally {
    announce([]);
  }
}
