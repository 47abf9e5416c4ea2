// Who is correcting: the sign-on proxy's word if there is one, and else the name that the editor gives.

import { get } from "../kit/api.js";
import { ask } from "../kit/dialog.js";
import { action, field, fill, h, soft } from "../kit/dom.js";

/** @type {{editor: string | null, can_sign_out: boolean} | undefined} */
let session;

export const account = h("div", { class: "account" });

const knownName = () => session?.editor ?? localStorage.getItem("editor");

function draw() {
  const rename = { class: "plain", title: "The name that your corrections carry", "data-key": "name" };
  fill(
    account,
    session?.editor ? soft(session.editor) : action(rename, askName, knownName() ?? "Your name"),
    session?.can_sign_out && action({ class: "plain" }, signOut, "Sign out"),
  );
}

async function askName() {
  const input = h("input", {
    value: knownName(),
    required: true,
    maxlength: 80,
    pattern: ".*\\S.*",
    autocomplete: "nickname",
  });
  const advice = h("p", { class: "soft" }, "Your name goes with each correction, so that it can be found and undone.");
  if (await ask("Who is correcting?", [advice, field("Your name", input)], "Continue"))
    localStorage.setItem("editor", input.value.trim());
  draw();
}

async function signOut() {
  await fetch("sign-out", { method: "POST" });
  localStorage.removeItem("editor");
  location.reload();
}

export async function openSession() {
  if (session) return;
  session = await get("session");
  draw();
}

/** Asks for it if need be. */
export async function editorName() {
  await openSession();
  if (!knownName()) await askName();
  const name = knownName();
  if (!name) throw new Error("Nothing was sent: a correction needs your name.");
  return name;
}
