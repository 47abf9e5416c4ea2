// Says briefly what has happened. A notice never quotes a story, which may be held or killed while it is shown.

import { fill, h, LEAVES_FOCUS } from "./dom.js";

const SHOWN_MILLISECONDS = 10_000;

export const notice = h("div", { id: "notice", role: "status", ...LEAVES_FOCUS });
let fading = 0;

/** @param {string} text @param {HTMLElement} [button] */
export function notify(text, button) {
  fill(notice, h("span", {}, text), button);
  clearTimeout(fading);
  fading = setTimeout(() => fill(notice), SHOWN_MILLISECONDS);
}
