// A key that changes a code may have been typed by mistake, so Enter alone never saves what it did.

import { ask } from "./dialog.js";
import { h } from "./dom.js";

/**
 * Whether the editor meant them. One more Enter, or a space, says no.
 * @param {string} changes What the keys did, in words. @param {string} otherwise What Cancel does.
 */
export function wereKeysMeant(changes, otherwise) {
  const advice = h("p", { class: "soft" }, "Ctrl+Enter saves, with or without this question.");
  const answer = ask("Save what those keys did?", [h("p", {}, `${changes} ${otherwise}`), advice], "Save");
  const form = advice.closest("form");
  form?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return answer;
}
