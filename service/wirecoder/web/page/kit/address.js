// The address says which view is shown and what was asked of it, so that it can be shared, reloaded and gone back to.

import { filled } from "./api.js";

/** @type {Map<string, string>} */
const lastVisited = new Map();
/** The address of the view in sight. The browser's may be a step ahead, until it has announced the change. */
let shown = "";

/** @param {string} view @param {object} query */
export function addressOf(view, query = {}) {
  const asked = String(new URLSearchParams(filled(query)));
  return asked ? `#${view}?${asked}` : `#${view}`;
}

/** @param {string} id */
export const storyAddress = (id) => addressOf("search", { like: id, open: id });

/** @param {string} code */
export const codeAddress = (code) => addressOf("code", { code });

export function currentAddress() {
  const [view = "", asked] = location.hash.slice(1).split(/\?(.*)/);
  shown = location.hash;
  lastVisited.set(view, shown);
  return { view, query: Object.fromEntries(new URLSearchParams(asked)) };
}

/** Where the editor last was in a view. @param {string} view */
export const lastAddress = (view) => lastVisited.get(view) ?? addressOf(view);

/**
 * Changes the query without making the view again. Back returns to the old one only if the change is a `step`.
 * @param {object} changes
 */
export function amendAddress(changes, { step = false } = {}) {
  if (location.hash !== shown) return;
  const { view, query } = currentAddress();
  const address = addressOf(view, { ...query, ...changes });
  if (address !== location.hash) history[step ? "pushState" : "replaceState"](null, "", address);
  currentAddress();
}
