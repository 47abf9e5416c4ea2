// Shortcuts. A key goes to the nearest element around the focus that has a use for it, and never leaves a field.
//
// A character that is no shortcut shows that the editor is typing in the wrong place. What the keys just before it did
// is taken back, and no key counts until the typing stops. A number such as 12 may be shortcuts throughout:
// `keyed.js` keeps that from being saved.

import { notify } from "./notice.js";

/** @typedef {Record<string, (() => unknown) | undefined>} Keys By `j`, `Enter`, `Ctrl+z` or, for two in turn, `g w`. `Ctrl+enter` is `Enter` unless it is given. */

const PAUSE_MILLISECONDS = 1000;
/** Nobody has read what one Enter brought up if the next comes sooner than this. */
const DOUBLE_MILLISECONDS = 300;
const REPEATING = /^(j|k|ArrowUp|ArrowDown)$/;

/** @type {WeakMap<EventTarget, () => Keys>} */
const bound = new WeakMap();

/** The keys pressed since the last pause or click. */
const newRun = () => ({ at: 0, prefix: "", isTyping: false, reversals: /** @type {Function[]} */ ([]) });
let run = newRun();
let enteredAt = -Infinity;

/**
 * A shortcut that changes something returns a function that changes it back.
 * @param {HTMLElement} element @param {() => Keys} keys
 */
export const bind = (element, keys) => bound.set(element, keys);

/** @param {KeyboardEvent} event */
function belongsToTarget({ target, key, isComposing }) {
  if (!(target instanceof Element) || isComposing) return true;
  const isPress = (key === "Enter" || key === " ") && target.closest("a, button, input, summary");
  return isPress || target.closest("input:not([type=checkbox]), textarea, select, dialog");
}

/** @param {KeyboardEvent} event */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${key.toLowerCase()}` : key;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (/^(Shift|Control|Meta|Alt.*)$/.test(event.key) || event.altKey) return;
  const isTaken = belongsToTarget(event);
  if (isTaken || event.timeStamp - run.at > PAUSE_MILLISECONDS || /^(Escape|Tab)$/.test(event.key)) run = newRun();
  if (isTaken) return;

  /** @type {Keys} */
  const keys = Object.assign(
    {},
    ...event
      .composedPath()
      .reverse()
      .map((each) => bound.get(each)?.()),
  );
  const isCharacter = [...nameOf(event)].length === 1;
  const name = run.prefix + nameOf(event);
  const isEnter = name === "Enter" || name === "Ctrl+enter";
  const shortcut = keys[name] ?? (isEnter ? keys.Enter : undefined);
  Object.assign(run, { at: event.timeStamp, prefix: "" });

  if (run.isTyping && (isCharacter || isEnter)) {
    if (name !== " ") notify(`Typing does nothing here. Press ${keys.a ? "a to add a code, or " : ""}/ to search.`);
  } else if (isEnter && shortcut) {
    if (!event.repeat && event.timeStamp - enteredAt > DOUBLE_MILLISECONDS) shortcut();
    event.preventDefault();
    [run, enteredAt] = [newRun(), event.timeStamp];
  } else if (shortcut) {
    event.preventDefault();
    const reversal = (!event.repeat || REPEATING.test(name)) && shortcut();
    if (typeof reversal === "function") run.reversals.unshift(reversal);
  } else if (Object.keys(keys).some((each) => each.startsWith(`${name} `))) {
    run.prefix = `${name} `;
  } else if (isCharacter) {
    run.isTyping = true;
    for (const reversal of run.reversals.splice(0)) reversal();
  }
}

addEventListener("keydown", onKey);
addEventListener("pointerdown", () => {
  run = newRun();
});
