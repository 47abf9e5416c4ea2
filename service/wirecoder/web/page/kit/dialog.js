import { action, form, h } from "./dom.js";

/**
 * Whether the editor agreed. The focus starts in the first field, or else on the way out, so that one Enter too many
 * agrees to nothing.
 * @param {string} title @param {Child} content @param {string} [agree] The text of the button that agrees.
 */
export async function ask(title, content, agree) {
  const leave = action({}, () => dialog.close(), agree ? "Cancel" : "Close");
  const buttons = h("div", { class: "buttons" }, leave, agree && h("button", { class: "main" }, agree));
  const heading = h("h2", { id: "dialog-title" }, title);
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": heading.id },
    form({}, () => dialog.close("agreed"), heading, content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("input") ?? leave).focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue === "agreed";
}
