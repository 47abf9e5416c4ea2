// The dialogs that rename, merge and retire a code. Each names the code as the keeper saw it when it opened.

import { ask } from "../kit/dialog.js";
import { field, fill, h } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { picker } from "../parts/picker.js";
import { labelOf } from "../parts/story.js";
import { editorName } from "../work/editor.js";
import { sendEdit } from "../work/edits.js";

/**
 * Gives the edit, or nothing if the keeper thought better of it.
 * @param {"rename" | "merge" | "retire"} kind @param {CodePage} page @param {Child} content
 * @param {string} verb @param {() => object | Promise<object>} fields
 */
async function change(kind, { summary, revision }, content, verb, fields) {
  /** @type {Edit | undefined} */
  let made;
  await editorName();
  await ask(`${verb} ${labelOf(summary)}`, content, verb, async () => {
    made = await sendEdit(kind, { code: summary.code, revision, ...(await fields()) });
  });
  return made;
}

const advice = (/** @type {Child[]} */ ...said) => h("p", { class: "soft" }, said);

/** A slip here would move every story of the code. @param {CodeRow} from @param {string} code */
function schemeWarning(from, code) {
  const prefix = from.code.match(/^.*?[/:]/)?.[0] ?? "";
  return !code.trim().startsWith(prefix) && `That is outside the scheme “${from.scheme}”.`;
}

/** @param {CodePage} page */
export function rename(page, { label = page.summary.label, code = page.summary.code } = {}) {
  const labelBox = h("input", { value: label, maxlength: 512, dir: "auto" });
  const warning = h("p", { class: "news", role: "status" }, schemeWarning(page.summary, code));
  const oninput = () => fill(warning, schemeWarning(page.summary, codeBox.value));
  /** @type {HTMLInputElement} */
  const codeBox = h("input", { value: code, maxlength: 512, required: true, spellcheck: "false", oninput });
  const content = [
    field("Label", labelBox),
    field("Code", codeBox),
    warning,
    advice("The old label stays as a synonym. If you change the code, assignments carry the new one from now on."),
  ];
  return change("rename", page, content, "Rename", () => ({ label: labelBox.value, new_code: codeBox.value }));
}

/** @param {CodePage} page @param {CodeName} [into] */
export function merge(page, into) {
  const outcome = h("p", { tabindex: "-1" });
  // The focus leaves the box, so that one Enter too many merges nothing.
  const leave = () => outcome.focus();
  const box = picker({ label: "Into", placeholder: "The code that is to take its place", choose, leave });

  /** @param {CodeName} name */
  function choose(name) {
    into = name;
    const heir = [h("b", {}, labelOf(name)), name.label && ` (${name.code})`];
    const taken = ` takes its ${count(page.summary.stories, "story", "stories")}, narrower codes and rules. `;
    fill(outcome, heir, taken, schemeWarning(page.summary, name.code));
  }

  async function fields() {
    if (!(await box.settle()) || !into) throw new Error("Choose the code to merge it into.");
    return { into: into.code };
  }

  if (into) choose(into);
  return change("merge", page, [box.element, outcome, advice("It can be undone.")], "Merge", fields);
}

/** @param {CodePage} page */
export function retire(page) {
  const { summary, children, rules } = page;
  const content = [
    h("p", {}, `It is no longer learnt or given, and leaves ${count(summary.stories, "story", "stories")}.`),
    children.length > 0 && h("p", {}, `${count(children.length, "narrower code")} will move up a level.`),
    rules.length > 0 && h("p", {}, `It is named in ${count(rules.length, "rule")}, which will not be changed.`),
    advice("It can be undone. To pass its stories on, merge or split it instead."),
  ];
  return change("retire", page, content, "Retire", () => ({}));
}
