// Builds elements. Strings always become text nodes, and the page's security policy forbids setting HTML.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @template {Element} Made @param {Made} element @param {Attributes} attributes @param {Child} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  return typeof child === "number" ? [String(child)] : child ? [child] : [];
}

/**
 * Lists of children are flattened, and null and false are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Replaces an element's children. If one had the focus, that goes to the new one with its `data-key`, or else to the
 * nearest element around that can take it.
 * @param {HTMLElement} element @param {Child[]} children
 */
export function fill(element, ...children) {
  const focused = document.activeElement;
  element.replaceChildren(...nodes(children));
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    const twin = focused.dataset.key && element.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
    const heir = focused.isConnected ? focused : twin || element.closest("[tabindex]");
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
}

/** If the focus is in it, that goes to the nearest element around that can take it. @param {HTMLElement} element */
export function remove(element) {
  const heir = element.contains(document.activeElement) && element.parentElement?.closest("[tabindex]");
  element.remove();
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Gives a function that draws a value, unless it is equal to the last. A needless redraw would lose a selection.
 * @template Value @param {(value: Value) => void} draw
 */
export function onChange(draw) {
  let drawn = "";
  return (/** @type {Value} */ value) => {
    const spelt = JSON.stringify(value);
    if (spelt !== drawn) draw(value);
    drawn = spelt;
  };
}

/**
 * Makes these the children, and touches no other than it must, so that the browser keeps its place among them.
 * @param {HTMLElement} parent @param {HTMLElement[]} children
 */
export function arrange(parent, children) {
  const kept = new Set(/** @type {Element[]} */ (children));
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  });
}

/**
 * A button that changes something. It ignores the second click of a double click, even if the first was on another
 * button that stood in its place, and any click while its `work` is under way.
 * @param {Attributes} attributes @param {() => unknown} work @param {Child[]} children
 */
export function action(attributes, work, ...children) {
  async function onclick(/** @type {MouseEvent} */ event) {
    if (event.detail > 1 || button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } finally {
      button.ariaBusy = null;
    }
  }
  const button = h("button", { type: "button", ...attributes, onclick }, children);
  return button;
}

/** For a part whose controls a click should not give the focus, so that keys still go to the editor's work. */
export const LEAVES_FOCUS = { onmousedown: (/** @type {Event} */ event) => event.preventDefault() };

/** A form that never leaves the page. @param {Attributes} attributes @param {() => unknown} submit @param {Child[]} children */
export function form(attributes, submit, ...children) {
  function onsubmit(/** @type {Event} */ event) {
    event.preventDefault();
    submit();
  }
  return h("form", { ...attributes, onsubmit }, children);
}

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));

/** @param {string} label @param {HTMLElement} input */
export const field = (label, input) => h("label", {}, label, input);

/** @param {Attributes} attributes @param {Record<string, string>} options By value. @param {string} [chosen] */
export const choice = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    Object.entries(options).map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** @param {Child[]} children */
export const soft = (...children) => h("span", { class: "soft" }, children);
