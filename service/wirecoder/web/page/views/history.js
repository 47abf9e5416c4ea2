import { amendAddress } from "../kit/address.js";
import { afterPause, get, onlyLatest } from "../kit/api.js";
import { ask } from "../kit/dialog.js";
import { action, empty, field, fill, form, h, soft } from "../kit/dom.js";
import { count, instant, listed, time } from "../kit/format.js";
import { labelOf, storyLink } from "../parts/story.js";
import { redo, undo } from "../work/writes.js";

const PAGE = 100;
const MOST = 500;

/** @param {HistoryEvent} event */
function changes({ added, removed, labels, waiting }) {
  /** @param {string} sign @param {string} kind */
  const chip = (sign, kind) => (/** @type {string} */ code) =>
    h("span", { class: `chip ${kind}`, title: code }, `${sign} ${labelOf({ code, label: labels[code] ?? null })}`);
  const chips = [...added.map(chip("+", "given")), ...removed.map(chip("−", "taken"))];
  return h(
    "span",
    { class: "chips" },
    chips.length ? chips : h("i", {}, "Confirmed"),
    waiting && h("i", {}, "Waiting for its story"),
  );
}

/** @param {HistoryEvent} event @param {Child} [control] A row without one is only to be read, and has no link. */
function row(event, control) {
  const { correction, headline, killed } = event;
  const id = correction.story_id;
  const title = headline && (control ? storyLink(id, headline) : h("b", { "data-story": id }, headline));
  const story = title || `${id}${killed ? " (killed)" : ""}`;
  return h(
    "li",
    { class: correction.undone && "undone" },
    soft(time(correction.at), h("br"), correction.editor ?? "No name"),
    h("div", {}, story, headline && soft(` ${id}`), changes(event)),
    control,
  );
}

/** @param {HistoryEvent} event */
function control({ correction, redone, place }) {
  if (!correction.undone) return action({ "data-key": place }, () => undo([correction]), "Undo");
  return h(
    "span",
    { class: "buttons" },
    soft(redone ? "Undone, then redone" : "Undone"),
    !redone && action({ "data-key": place }, () => redo([correction]), "Redo"),
  );
}

/** Up to `most` events, from `filter.before` on. @param {object} filter @param {number} most */
async function load(filter, most) {
  /** @type {HistoryEvent[]} */
  const events = [];
  while (events.length < most) {
    const [limit, last] = [Math.min(MOST, most - events.length), events.at(-1)];
    const page = await get("history", { ...filter, ...(last && { before: last.place }), limit });
    events.push(...page);
    if (page.length < limit) break;
  }
  return events;
}

/** Lists every correction that would be undone, and then undoes those and no other. @param {object} filter */
async function undoAll(filter) {
  const events = (await load(filter, Infinity)).filter(({ correction }) => !correction.undone);
  if (!events.length) throw new Error("None of these is in force.");
  const editors = [...new Set(events.map(({ correction }) => correction.editor ?? "no name"))];
  const list = h(
    "ol",
    { class: "events", tabindex: "0", "aria-label": "Corrections to undo" },
    events.map((event) => row(event)),
  );
  const what = count(events.length, "correction");
  const isAgreed = await ask(
    `Undo ${what}?`,
    [h("p", {}, `By ${listed(editors)}. Each can be redone.`), list],
    `Undo ${what}`,
  );
  if (isAgreed) await undo(events.map(({ correction }) => correction));
}

/** @param {Query} query @returns {View} */
export function history(query) {
  const by = h("input", { placeholder: "Anyone", maxlength: 200, value: query.by });
  const story = h("input", { placeholder: "Id or headline", maxlength: 200, value: query.story });
  const since = h("input", { type: "datetime-local", max: "9999-12-31T23:59", value: query.since });
  const content = h("div", { tabindex: "-1" });
  const latest = onlyLatest();
  /** The filter of the rows in sight, which lags behind the fields. */
  let filter = {};
  let events = /** @type {HistoryEvent[]} */ ([]);
  let hasMore = false;

  const all = action({ title: "Filter by editor, story or time first" }, () => undoAll(filter), "Undo all of these…");
  const newer = action({ class: "plain", hidden: true }, refresh, "Show newer corrections");

  function draw() {
    const isFiltered = Object.values(filter).some(Boolean);
    const nothing = empty(
      "No corrections",
      isFiltered ? "None matches these filters." : "What editors confirm and correct is listed here.",
    );
    all.disabled = !(isFiltered && events.length);
    fill(
      content,
      events.length
        ? h(
            "ol",
            { class: "events" },
            events.map((event) => row(event, control(event))),
          )
        : nothing,
      hasMore && action({ class: "plain", "data-key": "more" }, showMore, "Show older corrections"),
    );
  }

  /** Loads one more than is shown, to learn whether there are more. @param {object} asked @param {number} most */
  async function show(asked, most, kept = /** @type {HistoryEvent[]} */ ([])) {
    const found = await latest(load(asked, most + 1));
    [events, hasMore] = [[...kept, ...found.slice(0, most)], found.length > most];
  }

  async function refresh() {
    const typed = { by: by.value.trim(), story: story.value.trim(), since: since.value };
    const asked = { ...typed, since: instant(typed.since) };
    if (content.isConnected) amendAddress(typed);
    await show(asked, PAGE);
    [filter, newer.hidden] = [asked, true];
    draw();
  }

  async function showMore() {
    await show({ ...filter, before: events.at(-1)?.place }, PAGE, events);
    draw();
  }

  /** The same rows as they now are. A new row would move the buttons under the editor's hand. */
  async function reload() {
    const [at, offset] = events[0]?.place.split("_") ?? [];
    if (!at) return;
    await show({ ...filter, before: `${at}_${Number(offset) + 1}` }, events.length);
    draw();
  }

  async function poll() {
    const [shown, [newest]] = [events, await load(filter, 1)];
    if (shown !== events || newest?.place === events[0]?.place) return;
    if (events.length) newer.hidden = false;
    else await refresh();
  }

  const tools = form(
    { class: "tools", oninput: afterPause(refresh) },
    refresh,
    field("Editor", by),
    field("Story", story),
    field("Since", since),
    all,
    newer,
  );
  return {
    element: h("div", { class: "page" }, h("h1", {}, "History"), tools, content),
    refresh,
    poll,
    drop: reload,
    revised: reload,
  };
}
