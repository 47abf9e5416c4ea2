import { addressOf } from "../kit/address.js";
import { action, empty, h, remove } from "../kit/dom.js";
import { unsavedDraft } from "../work/drafts.js";

/** Stands in place of a story that has been held or killed. It says nothing of the story, nor which. @param {string} id */
export function absence(id) {
  const draft = unsavedDraft({ id });
  function discard() {
    draft?.discard();
    remove(kept);
  }
  const review = h("a", { href: addressOf("review", { open: id }) }, "Review");
  /** @type {HTMLElement} */
  const kept = h(
    "span",
    {},
    " Your changes are kept. If it is held, you can save them in ",
    review,
    ". ",
    action({ class: "plain" }, discard, "Discard changes"),
  );
  return empty("This story is no longer here", "Choose another from the list, or press j.", draft && kept);
}
