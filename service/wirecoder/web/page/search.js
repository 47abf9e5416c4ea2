import { filled, post } from "./api.js";
import { empty, field, form, h } from "./dom.js";
import { reader } from "./reader.js";

/** The search is in the address, so that it can be shared and the Back button returns to it. */
export function search({ open, ...asked }) {
  const isAsked = asked.q || asked.like;
  const input = (name, attributes) => h("input", { name, value: asked[name], ...attributes });
  const words = input("q", { type: "search", placeholder: asked.like && `Stories like ${asked.like}` });
  const submit = (values) => (location.hash = `search?${new URLSearchParams({ like: values.q ? "" : (asked.like ?? ""), ...values })}`);
  const tools = form({ class: "tools", role: "search" }, submit,
    h("label", { class: "wide" }, "Words", words),
    field("Code", input("code", { placeholder: "Any" })),
    field("From", input("since", { type: "date" })),
    field("To", input("until", { type: "date" })),
    h("button", { class: "main" }, "Search"));
  const nothing = isAsked
    ? empty("No story matches", "Try other words, or fewer filters.")
    : empty("Search the archive and the wire", "Type a few words, or paste a whole story.");
  const load = async (limit) => (isAsked ? post("search", filled({ ...asked, code: asked.code && [asked.code], limit })) : []);
  const view = reader({ title: "Results", load, nothing, first: open });
  const focus = isAsked ? view.focus : () => words.focus();
  return { ...view, element: [tools, view.element], poll: view.recheck, focus };
}
