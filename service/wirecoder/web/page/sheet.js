// One story, open for correction.

import { completion } from "./completion.js";
import { fill, h } from "./dom.js";
import { about, newId, send } from "./editor.js";
import { chips, codeList, storyText, titleOf } from "./story.js";

/** Unsaved changes by story id, which wait while the editor looks at something else. */
export const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/**
 * `saved` is called once a correction is durable, and `changed` when the draft may have. `rest` takes the focus back
 * when a control is done with it.
 */
export function sheet(card, { saved, changed, rest }) {
  const [text, list, summary] = [h("article", { class: "story" }), h("div"), h("div", { class: "summary" })];
  const button = h("button", { class: "main", onclick: save });
  const adder = completion(add, rest, keepDraft);
  const { added = new Map(), removed = new Set(), typed = "" } = drafts.get(card.id) ?? {};
  adder.input.value = typed;
  let correctionId;

  const codes = () =>
    [...card.codes.filter(({ code }) => !added.has(code)), ...added.values()].map((code) => ({
      ...code,
      removed: removed.has(code.code),
    }));
  const moreLike = () => !card.hold && `#search?${new URLSearchParams({ like: card.id })}`;
  const more = h("a", {}, "More like this");

  function draw() {
    correctionId = newId();
    const control = (code, place) => {
      const verb = code.removed ? "Put back" : "Remove";
      const attributes = { class: "plain", "aria-label": `${verb} ${code.code}`, onclick: () => (toggle(place), rest()) };
      return code.by !== "derived" && h("button", attributes, verb, place < 9 && h("kbd", {}, place + 1));
    };
    fill(text, storyText(card, codes()));
    fill(list, codeList(card, codes(), control));
    fill(summary, chips({ codes: codes().filter((code) => !code.removed) }));
    Object.assign(more, { hidden: !moreLike(), href: moreLike() || "#" });
    keepDraft();
  }

  function keepDraft() {
    const typed = adder.input.value.trim();
    if (added.size || removed.size || typed) drafts.set(card.id, { added, removed, typed });
    else drafts.delete(card.id);
    fill(button, drafts.has(card.id) ? "Save changes" : "Confirm", h("kbd", {}, "Enter"));
    changed();
  }

  function add({ code, label }) {
    if (!removed.delete(code) && !card.codes.some((each) => each.code === code && each.by !== "derived")) {
      added.set(code, { code, label, added: true, terms: [], precedents: [] });
    }
    draw();
  }

  function toggle(place) {
    const code = codes()[place];
    if (!code || code.by === "derived") return;
    if (!added.delete(code.code) && !removed.delete(code.code)) removed.add(code.code);
    draw();
  }

  async function save() {
    if (button.disabled) return;
    button.disabled = true;
    try {
      // A half-typed code is completed, and the editor sees what it became before anything is sent.
      if (!(await adder.finish())) return;
      const said = added.size || removed.size ? { add: [...added.keys()], remove: [...removed] } : { confirm: true };
      await send([{ ...about(card, correctionId), ...said }], `${said.confirm ? "Confirmed" : "Corrected"}: ${titleOf(card)}`);
    } finally {
      button.disabled = false;
      rest();
    }
    card = { ...card, judged: true, codes: codes().filter((code) => !code.removed) };
    added.clear();
    removed.clear();
    draw();
    saved(card);
  }

  draw();
  const actions = h("div", { class: "actions" }, summary, adder.element, button, more);
  return {
    element: h("div", { class: "sheet" }, text, h("aside", { "aria-label": "Codes" }, actions, list)),
    /** Shows the story as it now is, and keeps the editor's changes. */
    update(newer) {
      if (JSON.stringify(newer) === JSON.stringify(card)) return;
      drafts.delete(card.id);
      card = newer;
      draw();
    },
    keys: {
      Enter: save,
      a: () => adder.input.focus(),
      m: () => moreLike() && more.click(),
      ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => [digit, () => toggle(digit - 1)])),
    },
  };
}
