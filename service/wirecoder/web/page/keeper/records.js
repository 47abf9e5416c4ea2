// Edits and rules, as they are listed in their own views and on a code's page.

import { addressOf } from "../kit/address.js";
import { get } from "../kit/api.js";
import { action, h, soft } from "../kit/dom.js";
import { count, sentence, time } from "../kit/format.js";
import { chip, codeLink, labelOf } from "../parts/story.js";
import { undoEdit } from "../work/edits.js";
import { keepSplit, splitOf } from "../work/splits.js";
import { announce } from "../work/writes.js";
import { merge, rename, retire } from "./changes.js";

/** @param {Edit} edit @returns {Child} */
function inWords({ kind, code, into, new_label, stories, undoes_kind }) {
  const [subject, heirs] = [codeLink(code), into.map((name, place) => [place > 0 && ", ", codeLink(name)])];
  const names = [new_label && `“${new_label}”`, new_label && into[0] && ", ", into[0]?.code];
  if (kind === "rename") return ["Renamed ", subject, " to ", names];
  if (kind === "merge") return ["Merged ", subject, " into ", heirs];
  if (kind === "retire") return ["Retired ", subject];
  const recoded = stories > 0 && `, which re-coded ${count(stories, "story", "stories")}`;
  if (kind === "split") return ["Split ", subject, " into ", heirs, recoded];
  return [`Undid the ${undoes_kind === "retire" ? "retirement" : undoes_kind} of `, subject, recoded];
}

/** Sets the edit up as it was, for the keeper to agree to, since the code may have changed. @param {Edit} edit */
async function redo({ id, kind, code, into, new_label }) {
  if (kind === "split") {
    const parts = into.filter((part) => part.code !== code.code).map((part) => ({ ...part, words: "" }));
    const draft = splitOf(code);
    if (draft.parts.length) throw new Error(`Finish or discard your split of ${labelOf(code)} first.`);
    keepSplit({ ...draft, parts, isKept: parts.length < into.length, isProposed: true, again: id });
    return location.assign(addressOf("split", { code: code.code }));
  }
  /** @type {CodePage} */
  const page = await get("vocabulary/code", { code: code.code });
  const names = { label: new_label ?? undefined, code: into[0]?.code };
  await (kind === "rename" ? rename(page, names) : kind === "merge" ? merge(page, into[0]) : retire(page));
  announce([]);
}

/** @param {Edit} edit */
function editRow(edit) {
  const { id, kind, undone, obstacle } = edit;
  const redoing = h("span", { class: "buttons" }, soft("Undone"));
  if (edit.code.current === edit.code.code) redoing.append(action({ "data-key": id }, () => redo(edit), "Redo…"));
  return h(
    "li",
    {},
    soft(time(edit.at), h("br"), edit.editor ?? "No name"),
    h("div", {}, h("p", {}, inWords(edit)), kind !== "undo" && !undone && obstacle && soft(sentence(obstacle))),
    undone ? redoing : !obstacle && action({ "data-key": id }, () => undoEdit(edit), "Undo"),
  );
}

/** @param {Edit[]} edits */
export const editList = (edits) => h("ol", { class: "events" }, edits.map(editRow));

/** @param {ShownRule[]} rules */
export function ruleList(rules) {
  const fate = (/** @type {NamedCode} */ { code, current }) =>
    current !== code && h("i", {}, current ? `now ${current}` : "retired");
  const item = (/** @type {ShownRule} */ { name, sentence: said, codes }) =>
    h(
      "li",
      {},
      h("b", { dir: "auto" }, name),
      h("p", {}, sentence(said)),
      h(
        "span",
        { class: "chips" },
        codes.map((code) => chip(code, fate(code))),
      ),
    );
  return h("ol", { class: "entries" }, rules.map(item));
}
