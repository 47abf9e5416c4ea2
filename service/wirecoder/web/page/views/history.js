import { addressOf, amendAddress } from "../kit/address.js";
import { afterPause, get, onlyLatest } from "../kit/api.js";
import { ask } from "../kit/dialog.js";
import { action, empty, field, fill, form, h, soft } from "../kit/dom.js";
import { count, instant, listed, time } from "../kit/format.js";
import { codeLink, labelOf, storyLink } from "../parts/story.js";
import { redo, undo } from "../work/writes.js";

const PAGE = 100;
const MOST = 500;
const KEEPERS_WORK = { split: "Part of a split", verdict: "Verdict on a suspect" };

/** @param {HistoryEvent} event @param {boolean} hasLinks */
function changes({ correction, added, removed, kept, kept_off, labels, waiting }, hasLinks) {
  const name = (/** @type {string} */ code) => (hasLinks ? codeLink : labelOf)({ code, label: labels[code] ?? null });
  /** @param {string} sign @param {string} kind */
  const chip = (sign, kind) => (/** @type {string} */ code) =>
    h("span", { class: `chip ${kind}`, title: code }, `${sign} `, name(code));
  const chips = [
    ...added.map(chip("+", "given")),
    ...removed.map(chip("−", "taken")),
    ...kept.map(chip("Kept", "")),
    ...kept_off.map(chip("Did not add", "")),
  ];
  return h(
    "span",
    { class: "chips" },
    chips.length ? chips : h("i", {}, "Confirmed"),
    waiting && h("i", {}, "Waiting for its story"),
    correction.keeper && h("i", {}, KEEPERS_WORK[correction.keeper]),
  );
}

/** @param {HistoryEvent} event */
const isOfSplit = ({ correction }) => correction.keeper === "split";

/** @param {HistoryEvent} event @param {Child} [control] A row without one is only to be read, and has no link. */
function row(event, control, standsForSplit = false) {
  const { correction, headline, killed } = event;
  const id = correction.story_id;
  const title = headline && (control ? storyLink(id, headline) : h("b", { "data-story": id }, headline));
  const story = [
    title || `${id}${killed ? " (killed)" : ""}`,
    headline && soft(` ${id}`),
    changes(event, Boolean(control)),
  ];
  return h(
    "li",
    { class: correction.undone && "undone" },
    soft(time(correction.at), h("br"), correction.editor ?? "No name"),
    h("div", {}, standsForSplit ? "Split a code, and re-coded its stories" : story),
    control,
  );
}

/** @param {HistoryEvent} event */
function control(event) {
  const { correction, redone, place } = event;
  if (isOfSplit(event)) {
    const text = correction.undone ? "Undone: see Edits" : "Undo it in Edits";
    return h("a", { href: addressOf("edits"), "data-key": place }, text);
  }
  if (!correction.undone) return action({ "data-key": place }, () => undo([correction]), "Undo");
  return h(
    "span",
    { class: "buttons" },
    soft(redone ? "Undone, then redone" : "Undone"),
    !redone && action({ "data-key": place }, () => redo([correction]), "Redo"),
  );
}

/** The corrections of a split are all of one moment, and are skipped together. @param {HistoryEvent | undefined} event */
const placeAfter = (event) => (event && isOfSplit(event) ? event.place.replace(/_.*/, "_0") : event?.place);

/**
 * Up to `most` events, from `filter.before` on. Unless a story is sought, one stands for all those of a split.
 * @param {{story?: string, before?: string}} filter @param {number} most
 */
async function load(filter, most) {
  /** @type {HistoryEvent[]} */
  const events = [];
  const splits = new Set();
  for (let { before } = filter; events.length < most; ) {
    const limit = Math.min(MOST, most - events.length);
    /** @type {HistoryEvent[]} */
    const page = await get("history", { ...filter, before, limit });
    for (const event of page) {
      if (filter.story || !splits.has(placeAfter(event))) events.push(event);
      splits.add(placeAfter(event));
    }
    if (page.length < limit) break;
    before = filter.story ? page.at(-1)?.place : placeAfter(page.at(-1));
  }
  return events;
}

/** Lists every correction that would be undone, and then undoes those and no other. @param {object} filter */
async function undoAll(filter) {
  const inForce = (await load(filter, Infinity)).filter(({ correction }) => !correction.undone);
  const events = inForce.filter((event) => !isOfSplit(event));
  const caveat = events.length < inForce.length && "A split is left as it is: undo it in the vocabulary's Edits.";
  if (!events.length) throw new Error(caveat || "None of these is in force.");
  const editors = [...new Set(events.map(({ correction }) => correction.editor ?? "no name"))];
  const list = h(
    "ol",
    { class: "events", tabindex: "0", "aria-label": "Corrections to undo" },
    events.map((event) => row(event)),
  );
  const what = count(events.length, "correction");
  const isAgreed = await ask(
    `Undo ${what}?`,
    [h("p", {}, `By ${listed(editors)}. Each can be redone.`), caveat && h("p", { class: "news" }, caveat), list],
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
  let filter = { story: "" };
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
            events.map((event) => row(event, control(event), isOfSplit(event) && !filter.story)),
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
    await show({ ...filter, before: filter.story ? events.at(-1)?.place : placeAfter(events.at(-1)) }, PAGE, events);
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
