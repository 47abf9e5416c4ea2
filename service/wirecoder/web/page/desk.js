// Shows the view that the address names, keeps it fresh, and hands it the keys.
//
// A view has `element` and `refresh()`, and may have `poll()`, `focus()`, `keys()` and `undone(ids)`.

import { pause } from "./api.js";
import { discover } from "./discover.js";
import { fill, notify } from "./dom.js";
import { undoLast } from "./editor.js";
import { history } from "./history.js";
import { quality } from "./quality.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { tryIt } from "./try.js";
import { wire } from "./wire.js";

const POLL_MILLISECONDS = 2000;
const VIEWS = new Map(Object.entries({ wire, review, search, discover, try: tryIt, quality, history }));
const main = document.querySelector("main");
const trouble = document.getElementById("trouble");
const showKeys = () => document.getElementById("keys").showModal();
let view;
let previousKey;
let failed;

/** Work that fails is tried again in place of the poll, so its error shows for as long as it is true. */
async function attempt(work) {
  const asker = view;
  const error = await work().then(() => null, (error) => error);
  if (asker !== view) return;
  failed = error && work;
  fill(trouble, error?.message);
}

async function show() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = VIEWS.has(asked) ? asked : "wire";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${name}` && "page");
    if (link.hash === `#${name}`) document.title = `${link.textContent} · wirecoder`;
  }
  const shown = (view = VIEWS.get(name)(Object.fromEntries(new URLSearchParams(query))));
  failed = null;
  fill(main, shown.element);
  if (shown.focus) shown.focus();
  else main.focus();
  await attempt(shown.refresh);
}

function onKey(event) {
  const { key, target } = event;
  const isTaken = target.closest("input:not([type=checkbox]), textarea, select, dialog") || (key === "Enter" && target.closest("a, button, summary"));
  const isMove = /^(j|k|Arrow.*)$/.test(key);
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || (event.repeat && !isMove)) return;
  const goTo = (name) => () => (location.hash = name);
  const keys = previousKey === "g"
    ? Object.fromEntries([...VIEWS.keys()].map((name) => [name[0], goTo(name)]))
    : { u: undoLast, "/": goTo("search"), "?": showKeys, ...view.keys?.() };
  previousKey = key;
  if (keys[key]) {
    event.preventDefault();
    keys[key]();
  }
}

addEventListener("hashchange", show);
addEventListener("keydown", onKey);
addEventListener("undone", (event) => view.undone?.(event.detail));
addEventListener("unhandledrejection", (event) => notify(event.reason.message));
document.getElementById("show-keys").addEventListener("click", showKeys);
show();

while (true) {
  await pause(POLL_MILLISECONDS);
  const work = failed ?? view.poll;
  // A request that has been overtaken never answers, so it is not waited for long.
  if (work && !document.hidden) await Promise.race([attempt(work), pause(5 * POLL_MILLISECONDS)]);
}
