// Shows the view that the address names, and keeps it fresh. `types.d.ts` says what a view is.

import { addressOf, currentAddress, lastAddress } from "./kit/address.js";
import { inParts, isRefusal, Overtaken, post } from "./kit/api.js";
import { action, fill, h, onChange, remove } from "./kit/dom.js";
import { bind } from "./kit/keys.js";
import { notice, notify } from "./kit/notice.js";
import { header, showKeys } from "./parts/header.js";
import { VIEWS } from "./views/index.js";
import { openSession } from "./work/editor.js";
import { revise, revisions } from "./work/writes.js";

const POLL_MILLISECONDS = 2000;

const top = header(VIEWS);
const trouble = h("p", { id: "trouble", role: "alert" });
const main = h("main", { tabindex: "-1" });
/** @type {View} */
let view;
/** Whether the view has yet to load. Until it has, that is tried in place of the poll. */
let isUnloaded = true;
let viewName = "";
/** How far down each view was left, and at what address. The browser cannot restore that, as a view loads late. */
const places = /** @type {Map<string, {address: string, top: number}>} */ (new Map());

const showTrouble = onChange((/** @type {[string, boolean]} */ [message, isSignedOut]) =>
  fill(trouble, message, isSignedOut && action({}, () => location.reload(), "Sign in")),
);

/** Takes off the page whatever it shows of stories that have since been held or killed. */
async function sweep() {
  const shown = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-story]")]);
  const ids = [...new Set(shown().map((element) => element.dataset.story))];
  const gone = new Set((await inParts(ids, (some) => post("gone", some))).flat());
  for (const element of shown()) if (gone.has(element.dataset.story)) remove(element);
  if (gone.size) await view.drop?.(gone);
}

/** An error shows for as long as it is true. */
async function update() {
  const asker = view;
  async function load() {
    await asker.refresh();
    if (asker !== view) return;
    const place = places.get(viewName);
    if (isUnloaded && place?.address === lastAddress(viewName)) main.scrollTop ||= place.top;
    isUnloaded = false;
  }
  const outcomes = await Promise.allSettled([openSession(), sweep(), isUnloaded ? load() : asker.poll?.()]);
  const error = outcomes
    .map((each) => each.status === "rejected" && each.reason)
    .find((each) => each && !(each instanceof Overtaken));
  if (asker === view) showTrouble([error?.message ?? "", isRefusal(error, 401)]);
}

let polling = 0;

async function poll() {
  const asker = view;
  if (isUnloaded || !document.hidden) await update();
  if (asker === view) polling = setTimeout(poll, POLL_MILLISECONDS);
}

function show() {
  if (!isUnloaded) places.set(viewName, { address: lastAddress(viewName), top: main.scrollTop });
  const listed = VIEWS.find(({ name }) => name === currentAddress().view);
  if (!listed) history.replaceState(null, "", addressOf(VIEWS[0].name));
  const { name, title, make } = listed ?? VIEWS[0];
  document.title = `${title} · wirecoder`;
  top.show(name);
  showTrouble(["", false]);
  [view, viewName, isUnloaded] = [make(currentAddress().query), name, true];
  fill(main, view.element);
  (view.focus ?? (() => main.focus()))();
  clearTimeout(polling);
  poll();
}

/** @param {string} address */
const goTo = (address) => location.assign(address);

bind(document.body, () => ({
  "Ctrl+z": () => revise("undo"),
  "Ctrl+Shift+z": () => revise("redo"),
  "/": () => goTo(addressOf("search")),
  "?": showKeys,
  ...Object.fromEntries(VIEWS.flatMap(({ name, key }) => (key ? [[`g ${key}`, () => goTo(lastAddress(name))]] : []))),
}));
revisions.addEventListener("revised", (event) => view.revised?.(/** @type {CustomEvent} */ (event).detail));
addEventListener("hashchange", show);
addEventListener("visibilitychange", () => document.hidden || update());
addEventListener("unhandledrejection", (event) => {
  // An error of a more particular kind is a fault of the page, and belongs in the console too.
  if (event.reason?.name === "Error") event.preventDefault();
  if (!(event.reason instanceof Overtaken)) notify(event.reason.message);
});
fill(document.body, top.element, trouble, main, notice);
show();
