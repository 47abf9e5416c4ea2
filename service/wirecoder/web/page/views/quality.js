import { addressOf, amendAddress, codeAddress } from "../kit/address.js";
import { atMostEvery, get, onlyLatest } from "../kit/api.js";
import { action, choice, empty, field, fill, h, onChange, soft } from "../kit/dom.js";
import { count, hasWords, percent } from "../kit/format.js";
import { chart, SHARES } from "../parts/chart.js";
import { card, OUTCOMES, outcomes, shares } from "../parts/figures.js";
import { table } from "../parts/table.js";

/** @typedef {Figures & {name: string, label?: string}} Row */

const PERIODS = { 0: "All time", 1: "Last hour", 24: "Last day", 168: "Last week", 720: "Last 30 days" };
const FIRST_ROWS = 100;
const ADVICE =
  "Precision is the share of the service's own codes that editors kept, and recall the share of their final codes that it gave. Choose a scheme or a code to see it over time.";

/** @param {string} word */
const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @type {import("../parts/table.js").Column<Row>[]} */
const FIGURES = [
  ...SHARES.map((share) => ({
    name: capitalised(share),
    value: (/** @type {Row} */ row) => row[share],
    cell: (/** @type {Row} */ row) => percent(row[share]),
  })),
  ...OUTCOMES.map((kind) => ({
    name: capitalised(kind),
    value: (/** @type {Row} */ row) => row[kind],
    cell: (/** @type {Row} */ row) => row[kind].toLocaleString(),
    largestFirst: true,
  })),
];

/** @param {string} title @param {number} stories @param {Figures} figures @param {string} note @param {Trend["audit_intervals"]} intervals */
function sample(title, stories, figures, note, intervals = {}) {
  return card(
    title,
    shares(figures, intervals),
    h("p", {}, `${count(stories, "judged story", "judged stories")}. Codes: ${outcomes(figures)}.`),
    h("p", { class: "soft" }, note),
  );
}

/** @param {Trend} trend */
function samples(trend) {
  const { answered, marked } = trend.audit_response;
  const response = marked
    ? `In the last 7 days editors answered ${answered.toLocaleString()} of the ${marked.toLocaleString()} drawn (${percent(answered / marked)}).`
    : "None was drawn in the last 7 days.";
  return h(
    "div",
    { class: "samples" },
    sample(
      "Random audit",
      trend.audit_stories,
      trend.audit,
      `The true figure, if every story drawn is answered. ${response}`,
      trend.audit_intervals,
    ),
    sample(
      "All feedback",
      trend.stories,
      trend.total,
      "Reads low, since editors mostly report mistakes. The chart and the tables are of all feedback.",
    ),
  );
}

/** @param {Query} query @returns {View} */
export function quality(query) {
  let asked = query;
  let since = "";
  /** @type {Trend | undefined} */
  let trend;
  const latest = onlyLatest();
  const period = choice({ onchange: () => narrow({ hours: period.value }) }, PERIODS, asked.hours);
  /** @type {HTMLInputElement} */
  const sought = h("input", { type: "search", value: asked.find, oninput: () => amend({ find: sought.value }) });
  const finder = h("div", { class: "tools", hidden: true }, field("Find a code", sought));
  const [overview, codes] = [h("div"), h("div", { tabindex: "-1" })];

  /** @param {Query} changes */
  function amend(changes) {
    asked = { ...asked, ...changes };
    amendAddress(changes);
    if (trend) draw([trend, asked]);
  }

  /** @param {Query} changes */
  async function narrow(changes) {
    amend(changes);
    await refresh();
    if (!changes.hours) overview.querySelector("h2")?.focus();
  }

  /** @param {Row} row */
  function errorsLink({ name, label, wrong, missed }) {
    const attributes = { href: addressOf("errors", { code: name, since }), "data-key": `errors ${name}` };
    return wrong + missed > 0 && h("a", { ...attributes, title: label ?? name }, count(wrong + missed, "error"));
  }

  /** @param {Row} row */
  function pageLink({ name, label }) {
    const attributes = { href: codeAddress(name), "data-key": `page ${name}` };
    return h("a", { ...attributes, "aria-label": `About ${label ?? name}` }, "About");
  }

  /** The column that names a row, and narrows the view to it. @param {"scheme" | "code"} kind @returns {import("../parts/table.js").Column<Row>} */
  const names = (kind) => ({
    name: capitalised(kind),
    value: (row) => row.label ?? row.name,
    cell(row) {
      const { name, label } = row;
      const onclick = () => narrow({ code: "", [kind]: name === asked[kind] ? "" : name });
      const attributes = {
        class: "plain",
        "aria-pressed": String(name === asked[kind]),
        "data-key": `${kind} ${name}`,
        onclick,
      };
      return [h("button", attributes, label ?? name), label && soft(name), kind === "code" && soft(pageLink(row))];
    },
  });

  const draw = onChange((/** @type {[Trend, Query]} */ [shown, { scheme, code, find = "", order, all }]) => {
    finder.hidden = !shown.stories && !scheme && !code;
    if (finder.hidden) {
      fill(
        overview,
        empty("Nothing judged in this period", "Confirm or correct some stories, and the figures appear here."),
      );
      return fill(codes);
    }
    /** @param {Record<string, Figures>} figures @returns {Row[]} */
    const rowsOf = (figures) =>
      Object.entries(figures).map(([name, each]) => ({ ...each, name, label: shown.labels[name] }));
    const sorting = { order, sort: (/** @type {string} */ order) => amend({ order }) };
    const rows = rowsOf(shown.codes).filter(({ name, label = "" }) => hasWords(`${name} ${label}`, find));
    const chosen = rowsOf(shown.codes).find(({ name }) => name === code);
    const errors = {
      name: "Errors",
      value: (/** @type {Row} */ row) => row.wrong + row.missed,
      cell: errorsLink,
      largestFirst: true,
    };
    fill(
      overview,
      h(
        "div",
        { class: "buttons scope" },
        h("h2", { tabindex: "-1", "data-key": "scope" }, chosen?.label || code || scheme || "All codes"),
        chosen && [pageLink(chosen), errorsLink(chosen)],
        (scheme || code) && action({ class: "plain" }, () => narrow({ scheme: "", code: "" }), "Back to all codes"),
      ),
      samples(shown),
      shown.steps.length > 0 && chart(shown, overview.clientWidth),
      table({ title: "Schemes", columns: [names("scheme"), ...FIGURES], rows: rowsOf(shown.schemes), ...sorting }),
    );
    fill(
      codes,
      table({
        title: "Codes",
        columns: [names("code"), ...FIGURES, errors],
        rows,
        ...sorting,
        most: all ? undefined : FIRST_ROWS,
      }),
      !all &&
        rows.length > FIRST_ROWS &&
        action({ class: "plain" }, () => amend({ all: "yes" }), `Show all ${count(rows.length, "code")}`),
    );
  });

  async function refresh() {
    since = Number(period.value) ? new Date(Date.now() - Number(period.value) * 3600_000).toISOString() : "";
    trend = await latest(get("quality", { scheme: asked.scheme, code: asked.code, since }));
    if (trend) draw([trend, asked]);
  }

  const tools = h("div", { class: "tools" }, field("Period", period));
  const element = h(
    "div",
    { class: "page" },
    h("h1", {}, "Quality"),
    h("p", { class: "soft" }, ADVICE),
    tools,
    overview,
    finder,
    codes,
  );
  return { element, refresh, poll: atMostEvery(refresh), revised: refresh };
}
