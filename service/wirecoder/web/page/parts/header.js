// The menu, the list of keys, and the way back to unsaved changes.

import { addressOf, lastAddress } from "../kit/address.js";
import { ask } from "../kit/dialog.js";
import { action, fill, h, LEAVES_FOCUS } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { draftEvents, unsavedIds } from "../work/drafts.js";
import { account } from "../work/editor.js";

const KEYS = {
  Enter: "Confirm the codes, or save your changes",
  "Ctrl+Enter": "Save, without the question that Enter asks after a number or s",
  "j k": "Next and previous story",
  a: "Add a code",
  "1 … 9": "Remove that code, or put it back",
  s: "Accept a suggested code",
  m: "More like this story",
  "y n": "Accept or reject a suspect coding",
  "0 … 9": "In a split, give the story to that part alone, or to none",
  "Ctrl+Z": "Undo your last change, save or edit",
  "Ctrl+Shift+Z": "Redo it",
  "/": "Search",
  g: "Go to a view: its initial comes next",
  "?": "This list",
};

export function showKeys() {
  const keys = (/** @type {string} */ names) =>
    names.split(" ").map((name) => [name === "…" ? name : h("kbd", {}, name), " "]);
  return ask(
    "Keys",
    h(
      "dl",
      {},
      Object.entries(KEYS).map(([names, use]) => [h("dt", {}, keys(names)), h("dd", {}, use)]),
    ),
  );
}

/** @param {import("../views/index.js").Listed[]} views */
export function header(views) {
  const links = views.filter(({ key }) => key).map(({ name, title }) => ({ name, link: h("a", {}, title) }));
  const unsaved = h("a", { class: "unsaved", title: "Open a story with unsaved changes" });

  function drawUnsaved() {
    const ids = unsavedIds();
    Object.assign(unsaved, { hidden: !ids.length, href: addressOf("review", { open: ids[0] }) });
    fill(unsaved, count(ids.length, "unsaved story", "unsaved stories"));
  }

  /** Each link leads to where the editor last was in its view, and the current view's to its start. @param {string} current */
  function show(current) {
    const section = views.find(({ name }) => name === current)?.under ?? current;
    for (const { name, link } of links) {
      link.href = name === current ? addressOf(name) : lastAddress(name);
      link.ariaCurrent = name === section ? "page" : null;
    }
  }

  draftEvents.addEventListener("change", drawUnsaved);
  drawUnsaved();
  const menu = h(
    "nav",
    { "aria-label": "Views" },
    links.map(({ link }) => link),
  );
  const keys = action({ id: "show-keys", class: "plain" }, showKeys, "Keys");
  return {
    element: h("header", LEAVES_FOCUS, h("span", { class: "name" }, "wirecoder"), menu, unsaved, keys, account),
    show,
  };
}
