// A box that completes codes. Its last offer is the typed text itself, as a new code.

import { get } from "./api.js";
import { fill, h } from "./dom.js";

export function completion(choose, leave, typed) {
  const list = h("ul", { id: "suggestions", role: "listbox", "aria-label": "Codes" });
  const input = h("input", {
    role: "combobox",
    placeholder: "Add a code (a)",
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": "Add a code",
    "aria-controls": list.id,
    "aria-expanded": "false",
    oninput: () => ((asking = ask(input.value.trim())), typed()),
    onblur: () => show([]),
    onkeydown,
  });
  let offers = [];
  let active = 0;
  let asking;

  function show(shown, place = 0) {
    [offers, active] = [shown, place];
    const option = (offer, at) => {
      const onmousedown = (event) => (event.preventDefault(), take(offer));
      const attributes = { id: `offer-${at}`, role: "option", "aria-selected": String(at === active), onmousedown };
      return h("li", attributes, offer.code, h("span", { class: "soft" }, offer.isNew ? "new code" : offer.label));
    };
    fill(list, offers.map(option));
    input.setAttribute("aria-expanded", offers.length > 0);
    input.setAttribute("aria-activedescendant", offers.length ? `offer-${active}` : "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  async function ask(text) {
    const known = text ? await get("codes", { q: text }) : [];
    const own = text && !known.some((offer) => offer.code === text) ? [{ code: text, isNew: true }] : [];
    if (text === input.value.trim()) show([...known, ...own]);
  }

  /** Takes what is left in the box, as Enter would. False if that gave another code than the one typed. */
  async function finish() {
    const text = input.value.trim();
    if (!text) return true;
    await ask(text);
    const [offer] = offers;
    take(offer);
    return offer?.code === text;
  }

  function take(offer) {
    input.value = "";
    show([]);
    leave();
    if (offer) choose(offer);
    else typed();
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && offers.length) {
      event.preventDefault();
      show(offers, (active + step + offers.length) % offers.length);
    } else if (event.key === "Enter") {
      // A quick typist gets here before the suggestions do.
      await asking;
      take(offers[active]);
    } else if (event.key === "Escape") take(null);
  }

  return { input, finish, element: h("div", { class: "completion" }, input, list) };
}
