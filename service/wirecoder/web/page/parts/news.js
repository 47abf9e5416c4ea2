// Tells the editor what others have done to the open story.

import { fill, h, onChange } from "../kit/dom.js";
import { listed } from "../kit/format.js";
import { labelOf } from "./story.js";

/** @typedef {ReturnType<typeof import("../work/drafts.js").clashWith>} Clash */

/** @param {NonNullable<Clash>} clash */
function inWords({ isNewVersion, edits, added, removed }) {
  const editors = [...new Set(edits.filter((edit) => !edit.undone).map((edit) => edit.editor ?? "another editor"))];
  return [
    isNewVersion && "A new version has arrived.",
    editors.length > 0 && `Judged meanwhile by ${listed(editors)}.`,
    edits.some((edit) => edit.undone) && "A correction has been undone.",
    added.length > 0 && `Added: ${listed(added.map(labelOf))}.`,
    removed.length > 0 && `Removed: ${listed(removed.map(labelOf))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function news() {
  const element = h("div", { class: "news", role: "alert" });
  const draw = onChange((/** @type {{clash: Clash, wasRefused: boolean, isUnsaved: boolean}} */ state) => {
    const { clash, wasRefused, isUnsaved } = state;
    const kept = clash && isUnsaved && "Your changes are kept.";
    const advice = wasRefused ? "Nothing is saved yet. Check the codes, then save again." : kept;
    fill(element, clash && h("p", {}, inWords(clash)), advice && h("p", {}, h("b", {}, advice)));
  });
  return { element, draw };
}
