import { isRefusal } from "./api.js";
import { action, fill, form, h } from "./dom.js";

/**
 * Whether the editor agreed. The focus starts in the first field, or else on the way out, so that one Enter too many
 * agrees to nothing.
 * @param {string} title @param {Child} content @param {string} [agree] The text of the button that agrees.
 * @param {() => Promise<unknown>} [work] Done once on agreeing. If it fails, the dialog says why and stays for another
 *   try. A clash (409) is thrown instead, since what the dialog shows is out of date.
 */
export async function ask(title, content, agree, work) {
  const leave = action({}, () => dialog.close(), agree ? "Cancel" : "Close");
  const main = agree ? h("button", { class: "main" }, agree) : null;
  const heading = h("h2", { id: "dialog-title" }, title);
  const failure = h("p", { class: "news", role: "alert" });
  /** @type {Promise<boolean> | undefined} */
  let trying;

  async function attempt() {
    main?.setAttribute("aria-busy", "true");
    fill(failure);
    try {
      await work?.();
    } catch (error) {
      if (isRefusal(error, 409) || !dialog.open) throw error;
      fill(failure, /** @type {Error} */ (error).message);
      return false;
    } finally {
      main?.removeAttribute("aria-busy");
    }
    return true;
  }

  async function submit() {
    if (main?.ariaBusy) return;
    trying = attempt();
    if (await trying.catch(() => true)) dialog.close();
  }

  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": heading.id },
    form({}, submit, heading, content, work && failure, h("div", { class: "buttons" }, leave, main)),
  );
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("input") ?? leave).focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return trying ?? false;
}
