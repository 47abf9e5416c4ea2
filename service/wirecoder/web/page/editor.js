// The editor's name, and the corrections sent under it.

import { pause, post } from "./api.js";
import { h, notify } from "./dom.js";

const button = document.getElementById("editor");
const dialog = document.getElementById("naming");
const editor = () => localStorage.getItem("editor");
const showName = () => (button.textContent = editor() ?? "Your name");
const sent = [];

async function askName() {
  const input = dialog.querySelector("input");
  input.value = editor() ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) localStorage.setItem("editor", input.value.trim());
  showName();
}

button.addEventListener("click", askName);
showName();

// crypto.randomUUID is missing over plain HTTP.
export const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

export const about = (card, correction_id) => ({ story_id: card.id, assignment_id: card.assignment_id, correction_id });

/** Resolves once the corrections are durable. Sending the same `correction_id` again changes nothing. */
export async function send(corrections, summary) {
  if (!editor()) await askName();
  if (!editor()) throw new Error("Nothing was sent: a correction needs your name.");
  await post("corrections", corrections.map((correction) => ({ ...correction, editor: editor() })));
  sent.push(corrections);
  notify(summary, h("button", { onclick: undoLast }, "Undo"));
}

/** A correction can be undone only once it has reached the store, a moment after it was accepted. */
async function undo({ correction_id, story_id }) {
  for (let tries = 0; tries < 20; tries++) {
    if ((await post("undo", { correction_id, story_id })).undone) return;
    await pause(250);
  }
  throw new Error("That correction is not in force. See History.");
}

export async function undoLast() {
  const corrections = sent.pop();
  if (!corrections) return notify("Nothing to undo.");
  for (const correction of corrections) await undo(correction);
  notify("Undone.");
  dispatchEvent(new CustomEvent("undone", { detail: corrections.map((correction) => correction.story_id) }));
}
