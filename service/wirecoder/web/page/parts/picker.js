// A box that finds a code by its label or spelling. Typing alone never makes a new code.

import { get } from "../kit/api.js";
import { ask } from "../kit/dialog.js";
import { fill, h, soft } from "../kit/dom.js";
import { labelOf } from "./story.js";

const CODE_LENGTH = 512;
let pickers = 0;

/** The code as it would be stored, or null if the editor thinks better of it. @param {string} typed @param {Suggestion[]} near @param {boolean} isForKeeper */
async function newCode(typed, near, isForKeeper) {
  /** @type {CodeName} */
  const made = await get("code", { code: typed, new: !isForKeeper });
  const advice = [
    h(
      "p",
      {},
      "No story has the code ",
      h("b", {}, made.code),
      ". Once you give it, the service learns it and gives it to others.",
    ),
    !/[/:]/.test(made.code) && h("p", {}, "It names no scheme, as “topic/cocoa” does."),
    near.length > 0 && h("p", { class: "soft" }, `Codes like it: ${near.map(labelOf).join(", ")}.`),
  ];
  return (await ask("Make a new code?", advice, "Make the code")) ? made : null;
}

/**
 * @param {object} options
 * @param {string} options.label
 * @param {string} options.placeholder
 * @param {(code: CodeName, isNew: boolean) => unknown} options.choose
 * @param {boolean} [options.mayMake] Whether a new code is offered.
 * @param {boolean} [options.isForKeeper] Whether that may be in a scheme that a vocabulary governs.
 * @param {(text: string) => unknown} [options.typed]
 * @param {() => unknown} [options.leave] Called when the editor is done with the box.
 */
export function picker({ label, placeholder, choose, mayMake = false, isForKeeper = false, typed, leave }) {
  const list = h("ul", { id: `offers-${++pickers}`, role: "listbox", "aria-label": "Codes", hidden: true });
  /** @type {HTMLInputElement} */
  const input = h("input", {
    role: "combobox",
    placeholder,
    maxlength: CODE_LENGTH,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    oninput: () => Promise.all([typed?.(input.value), look()]),
    onfocus: look,
    onblur: draw,
    onkeydown,
  });
  /** The codes on offer for some text, and the place of the one that Enter takes. Making a new one comes last. */
  let offers = { text: "", codes: /** @type {Suggestion[]} */ ([]), active: -1 };
  /** @type {{text: string, answer: Promise<Suggestion[]> | []} | undefined} Keys that wait for it act in their order. */
  let asking;
  let isMaking = false;

  const text = () => input.value.trim();
  const exact = () =>
    offers.codes.find(({ code, label }) => [code, label].some((name) => name?.toLowerCase() === text().toLowerCase()));
  const isNew = () => mayMake && !offers.codes.some(({ code, instead_of }) => [code, instead_of].includes(offers.text));

  function draw() {
    const rows = offers.codes.map((offer) => [
      labelOf(offer),
      soft(offer.instead_of ? `in place of ${offer.instead_of}` : offer.label && offer.code),
    ]);
    if (isNew()) rows.push([`Make a new code “${offers.text}”…`]);
    const option = (/** @type {Child} */ row, /** @type {number} */ place) => {
      const attributes = {
        id: `${list.id}-${place}`,
        role: "option",
        "aria-selected": String(place === offers.active),
      };
      return h("li", { ...attributes, onclick: () => take(place) }, row);
    };
    const none =
      !offers.codes.length &&
      h("li", { role: "option", "aria-disabled": "true", class: "soft" }, "No code is like that");
    list.hidden = !offers.text || !text() || document.activeElement !== input;
    fill(list, !list.hidden && [none, rows.map(option)]);
    const active = list.querySelector("[aria-selected=true]");
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", active?.id ?? "");
    active?.scrollIntoView({ block: "nearest" });
  }

  /** Whether the offers are now for what is in the box. */
  async function look() {
    const asked = text();
    if (asked !== offers.text) {
      if (asking?.text !== asked) asking = { text: asked, answer: asked ? get("codes", { q: asked }) : [] };
      const request = asking;
      const codes = await Promise.resolve(request.answer).finally(() => {
        if (asking === request) asking = undefined;
      });
      if (asked !== text()) return false;
      if (asked !== offers.text) offers = { text: asked, codes, active: codes.length ? 0 : -1 };
    }
    draw();
    return true;
  }

  /** @param {CodeName | null} code */
  function finish(code, isMade = false) {
    input.value = "";
    offers = { text: "", codes: [], active: -1 };
    draw();
    typed?.("");
    leave?.();
    if (code) choose({ code: code.code, label: code.label }, isMade);
  }

  /** @param {number} place */
  async function take(place) {
    const known = offers.codes[place];
    if (known) return finish(known);
    if (place < 0 || isMaking) return;
    isMaking = true;
    try {
      const made = await newCode(offers.text, offers.codes, isForKeeper);
      if (made) finish(made, true);
    } finally {
      isMaking = false;
    }
  }

  /** @param {KeyboardEvent} event */
  async function onkeydown(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape" || (event.key === "Enter" && !text())) return finish(null);
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    // A quick typist gets here before the offers do.
    if (!(await look())) return;
    if (!step) return take(offers.active);
    offers.active = Math.max(0, Math.min(offers.active + step, offers.codes.length + Number(isNew()) - 1));
    if (offers.codes.length || isNew()) draw();
    else offers.active = -1;
  }

  /** Takes what was left in the box if it names a code exactly. If not, shows the offers and gives false. */
  async function settle() {
    if (!text()) return true;
    const code = (await look()) && exact();
    if (code) finish(code);
    else input.focus();
    return Boolean(code);
  }

  // The box keeps the focus while an offer is clicked.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return { input, settle, element: h("div", { class: "picker" }, input, list) };
}
