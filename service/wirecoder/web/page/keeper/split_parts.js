// The first step of a split: which parts, and how their stories are to be told.

import { action, field, fill, form, h, soft } from "../kit/dom.js";
import { picker } from "../parts/picker.js";
import { labelOf } from "../parts/story.js";
import { keepSplit } from "../work/splits.js";

const ADVICE =
  "A story goes to the parts whose words it uses, or else to the one that it is most like. You review the outcome before anything changes.";

/**
 * @param {import("../work/splits.js").SplitDraft} draft @param {() => Promise<unknown>} propose @param {Child} discard
 * @param {string} [trouble] Why the parts as they are gave no proposal.
 */
export function splitParts(draft, propose, discard, trouble) {
  const list = h("ol", { class: "entries", tabindex: "-1" });
  const failure = h("p", { class: "news", role: "alert" }, trouble);
  const box = picker({
    label: "Add a part",
    placeholder: "Add a part: a code, old or new",
    mayMake: true,
    isForKeeper: true,
    choose,
  });
  /** @type {HTMLInputElement} */
  const kept = h("input", { type: "checkbox", checked: draft.isKept, onchange: () => amend({ isKept: kept.checked }) });

  /** @param {Partial<import("../work/splits.js").SplitDraft>} changes */
  function amend(changes) {
    keepSplit(Object.assign(draft, changes));
    draw();
  }

  /** @param {CodeName} name @param {boolean} isNew */
  function choose(name, isNew) {
    kept.checked ||= name.code === draft.name.code;
    const isListed = [draft.name, ...draft.parts].some(({ code }) => code === name.code);
    amend({ isKept: kept.checked, parts: isListed ? draft.parts : [...draft.parts, { ...name, words: "", isNew }] });
  }

  /** @param {import("../work/splits.js").DraftPart} part */
  function row(part) {
    /** @param {"label" | "words"} name @param {string} placeholder */
    function input(name, placeholder) {
      function oninput() {
        part[name] = made.value;
        keepSplit(draft);
      }
      const made = h("input", { value: part[name], placeholder, dir: "auto", oninput });
      return made;
    }
    const remove = () => amend({ parts: draft.parts.filter((each) => each !== part) });
    const words = field("Words, with commas between", input("words", "Its label and its code"));
    words.className = "wide";
    return h(
      "li",
      {},
      h("b", {}, part.isNew ? part.code : labelOf(part), " ", soft(part.isNew ? "new" : part.label && part.code)),
      h(
        "div",
        { class: "tools", role: "group", "aria-label": part.code },
        part.isNew && field("Label", input("label", "")),
        words,
        action({ class: "plain" }, remove, "Remove"),
      ),
    );
  }

  const draw = () => fill(list, draft.parts.map(row));

  async function submit() {
    fill(failure);
    if (!(await box.settle())) return;
    if (draft.parts.length + Number(draft.isKept) < 2) return fill(failure, "A split needs at least two parts.");
    await propose().catch((error) => fill(failure, error.message));
  }

  const button = action({ type: "submit", class: "main" }, submit, "Propose the split");
  draw();
  const element = form(
    { class: "page" },
    () => {},
    h("h1", {}, `Split ${labelOf(draft.name)}`),
    h("p", { class: "soft" }, ADVICE),
    list,
    box.element,
    h(
      "label",
      { class: "tick" },
      kept,
      `Keep ${labelOf(draft.name)} for the stories that fit no part. If not, it is retired.`,
    ),
    failure,
    h("div", { class: "buttons" }, button, discard),
  );
  return { element, focus: () => box.input.focus() };
}
