// Builds elements. Strings always become text nodes, and the page's security policy forbids setting HTML.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const empty = (title, advice) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));

export const field = (label, input) => h("label", {}, label, input);

export const choice = (attributes, options) =>
  h("select", attributes, Object.entries(options).map(([value, text]) => h("option", { value }, text)));

/** A form that hands its values to `submit`, and never leaves the page. */
export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h("form", { ...attributes, onsubmit }, children);
}

export const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)}%`);

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function time(iso) {
  if (!iso) return null;
  const date = new Date(iso);
  const day = date.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  return h("time", { datetime: iso }, date.toLocaleString([], { ...day, timeStyle: "short" }));
}

let fading;

/** Says briefly what has happened, perhaps with a button. */
export function notify(text, action) {
  const notice = fill(document.getElementById("notice"), h("span", {}, text), action);
  clearTimeout(fading);
  fading = setTimeout(() => fill(notice), 7000);
}
