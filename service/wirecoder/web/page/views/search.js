// The search is in the address. The focus stays in the form until the editor moves it, so a search can be refined.

import { amendAddress } from "../kit/address.js";
import { filled, get, post } from "../kit/api.js";
import { action, empty, field, fill, form, h } from "../kit/dom.js";
import { count, instant, percent } from "../kit/format.js";
import { bind } from "../kit/keys.js";
import { foundMarks } from "../parts/marks.js";
import { picker } from "../parts/picker.js";
import { reader } from "../parts/reader.js";
import { chip, labelOf } from "../parts/story.js";

/** A code has no line break, so that can part several in the address. @param {Query} query */
const codesIn = ({ code }) => (code ? code.split("\n") : []);

/** @param {Query} query */
function results(query) {
  const { q, like, since, until, open } = query;
  const isAsked = Boolean(q || like || query.code || since || until);
  /** @type {Results} */
  let found = { total: 0, near: 0, words: [], stories: [] };

  /** @param {{limit: number}} range */
  async function load({ limit }) {
    if (isAsked)
      found = await post(
        "find",
        filled({ q, like, codes: codesIn(query), start: instant(since), end: instant(until, 1), limit }),
      );
    return found.stories;
  }

  function caption() {
    if (like) return "the most alike first";
    const whole = count(found.total - found.near, "story", "stories");
    return isAsked && (found.near ? `${whole}, then ${found.near.toLocaleString()} with a similar word` : whole);
  }

  /** @param {Card} card */
  const detail = (card) => ({
    at: card.published ?? card.at,
    note: like && card.similarity !== null ? `${percent(card.similarity)} alike` : undefined,
    passage: found.words.length && card.headline ? card.body : undefined,
    marks: foundMarks(found.words),
  });

  const nothing = isAsked
    ? empty("No story matches", "Try other words, or fewer filters.")
    : empty("Search the archive and the wire", "Type a few words, paste a whole story, or choose a code or dates.");
  return reader({ title: "Results", load, nothing, first: open, caption, detail, found: () => found.words });
}

/** @param {Query} query @returns {View} */
export function search(query) {
  let { like = "" } = query;
  let codes = codesIn(query).map((code) => /** @type {CodeName} */ ({ code, label: null }));
  let shown = results(query);

  const words = h("input", {
    type: "search",
    value: query.q,
    dir: "auto",
    "aria-describedby": "search-hint",
    onkeydown: toResults,
  });
  const [since, until] = [
    h("input", { type: "date", value: query.since, max: "9999-12-31" }),
    h("input", { type: "date", value: query.until, max: "9999-12-31" }),
  ];
  const codeBox = picker({ label: "Code", placeholder: "Any", choose: (name) => filterBy([...without(name), name]) });
  const filters = h("div", { class: "chips filters" });
  const frame = h("div", { class: "results" }, shown.element);
  const without = (/** @type {CodeName} */ name) => codes.filter(({ code }) => code !== name.code);

  /** @param {KeyboardEvent} event */
  function toResults(event) {
    if (event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    shown.focus();
  }

  function drawFilters() {
    /** @param {string} name @param {() => unknown} work */
    const remove = (name, work) => action({ class: "plain", "aria-label": `Stop filtering by ${name}` }, work, "×");
    fill(
      filters,
      like &&
        h(
          "span",
          { class: "chip" },
          `Like ${like}`,
          remove("likeness", () => filterBy(codes, "")),
        ),
      codes.map((name) =>
        chip(
          name,
          remove(labelOf(name), () => filterBy(without(name))),
        ),
      ),
    );
  }

  /** @param {CodeName[]} chosen */
  function filterBy(chosen, likeId = like) {
    [codes, like] = [chosen, likeId];
    return submit();
  }

  async function submit() {
    if (!(await codeBox.settle())) return;
    const q = words.value.trim();
    like = q ? "" : like;
    const asked = {
      q,
      like,
      code: codes.map(({ code }) => code).join("\n"),
      since: since.value,
      until: until.value,
      open: "",
    };
    amendAddress(asked, { step: true });
    shown = results(filled(asked));
    drawFilters();
    fill(frame, shown.element);
    await shown.refresh();
  }

  async function refresh() {
    drawFilters();
    await shown.refresh();
    codes = await Promise.all(codes.map(({ code }) => get("code", { code })));
    drawFilters();
  }

  const tools = form(
    { class: "tools", role: "search", tabindex: "-1" },
    submit,
    h(
      "label",
      { class: "wide" },
      h("span", {}, "Words", h("small", { id: "search-hint", "aria-hidden": "true" }, "↓ goes to the results")),
      words,
    ),
    h("div", { class: "labelled" }, h("span", { "aria-hidden": "true" }, "Code"), codeBox.element),
    field("From", since),
    field("To", until),
    // What is typed next is meant to refine the search.
    h("button", { class: "main", onclick: () => words.focus() }, "Search"),
    filters,
  );
  for (const part of [tools, frame]) bind(part, () => ({ "/": () => words.select() }));
  return {
    element: [tools, frame],
    refresh,
    poll: () => shown.poll(),
    drop: (ids) => shown.drop(ids),
    revised: (ids) => shown.revised(ids),
    focus: () => (like ? shown.focus() : words.select()),
  };
}
