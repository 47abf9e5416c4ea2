// Every code, as a tree. Looking for words or sorting by a column makes it a list.

import { keeperPage } from "../keeper/frame.js";
import { treeLines } from "../keeper/tree.js";
import { amendAddress } from "../kit/address.js";
import { get } from "../kit/api.js";
import { action, choice, empty, field, fill, h, soft } from "../kit/dom.js";
import { count, hasWords, percent } from "../kit/format.js";
import { bind } from "../kit/keys.js";
import { codeLink, labelOf } from "../parts/story.js";
import { table } from "../parts/table.js";

/** @typedef {import("../keeper/tree.js").Line} Line */

const FIRST_ROWS = 200;
const ADVICE = "Choose a code to study it, or to rename, merge, split or retire it. Quality is over the last 30 days.";
const STATES = { "": "In use", used: "With stories", unused: "Without stories", retired: "Retired or blocked" };
/** @type {Record<string, (row: CodeRow) => boolean>} */
const FILTERS = {
  used: (row) => row.state === "in_use" && row.stories > 0,
  unused: (row) => row.state === "in_use" && !row.stories,
  retired: (row) => row.state !== "in_use",
};

/** What is unfolded, and the control that last had the focus, outlast a visit to another view. */
const opened = /** @type {Set<string>} */ (new Set());
let place = "";

/** @param {string} name @param {(row: CodeRow) => number | null} value @param {(value: number | null) => Child} spelt @returns {import("../parts/table.js").Column<Line>} */
const figure = (name, value, spelt = percent) => ({
  name,
  value: ({ row }) => (row ? value(row) : null),
  cell: ({ row }) => row && spelt(value(row)),
  largestFirst: spelt !== percent,
});
const whole = (/** @type {number | null} */ number) => number?.toLocaleString();
const FIGURES = [
  figure("Stories", (row) => row.stories, whole),
  figure("Precision", (row) => row.quality.precision),
  figure("Recall", (row) => row.quality.recall),
  figure("Errors", (row) => row.quality.wrong + row.quality.missed, whole),
];

/** @param {Query} query @returns {View} */
export function vocabulary(query) {
  let asked = query;
  let rows = /** @type {CodeRow[] | undefined} */ (undefined);
  /** @type {HTMLInputElement} */
  const sought = h("input", {
    type: "search",
    dir: "auto",
    value: asked.find,
    oninput: () => amend({ find: sought.value }),
  });
  const state = choice({ onchange: () => amend({ state: state.value }) }, STATES, asked.state);
  const layout = choice(
    { onchange: () => amend(layout.value === "tree" ? { find: "", order: "" } : { order: "Code" }) },
    { tree: "Tree", list: "List" },
  );
  function onfocusin(/** @type {{target: HTMLElement}} */ { target }) {
    place = target.dataset.key ?? "";
  }
  const content = h("div", { class: "tree", tabindex: "-1", onfocusin });

  /** @param {Query} changes */
  function amend(changes) {
    asked = { ...asked, ...changes };
    amendAddress(changes);
    draw();
  }

  /** @param {Line} line */
  function name({ key, row, scheme, depth, below, isOpen }) {
    function onclick() {
      if (!opened.delete(key)) opened.add(key);
      draw();
    }
    const folding = { class: "plain fold", "aria-expanded": String(isOpen), "data-key": `fold ${key}`, onclick };
    if (!row) return [h("button", folding, h("b", {}, scheme)), soft(count(below, "code"))];
    const heir = row.successor && rows?.find(({ code }) => code === row.successor);
    const cell = h(
      "span",
      { class: depth > 0 && "branch" },
      below > 0 && h("button", { ...folding, "aria-label": `Narrower than ${labelOf(row)}` }),
      codeLink(row),
      row.label && soft(row.code),
      row.state !== "in_use" && soft(heir ? `now ${labelOf(heir)}` : row.state),
    );
    cell.style.setProperty("--depth", String(depth));
    return cell;
  }

  function draw() {
    if (!rows) return;
    const { find = "", order, all } = asked;
    const isList = Boolean(find.trim() || order);
    [layout.value, sought.value] = [isList ? "list" : "tree", find];
    const isWanted = FILTERS[asked.state ?? ""] ?? ((row) => row.state === "in_use");
    const wanted = rows.filter((row) => isWanted(row) && hasWords(`${row.code} ${row.label ?? ""}`, find));
    const flat = (/** @type {CodeRow} */ row) => ({
      key: row.code,
      row,
      scheme: "",
      depth: 0,
      below: 0,
      isOpen: false,
    });
    const lines = isList ? wanted.map(flat) : treeLines(wanted, opened);
    const most = all || !isList ? undefined : FIRST_ROWS;
    const columns = [
      { name: "Code", value: (/** @type {Line} */ { row }) => (row ? labelOf(row) : null), cell: name },
      ...FIGURES,
    ];
    fill(
      content,
      lines.length
        ? table({ title: "Codes", columns, rows: lines, order, sort: (order) => amend({ order }), most })
        : empty(
            "No codes",
            rows.length ? "None matches these filters." : "Import coded stories, or load a vocabulary.",
          ),
      most && lines.length > most
        ? action({ class: "plain" }, () => amend({ all: "yes" }), `Show all ${count(lines.length, "code")}`)
        : null,
    );
  }

  async function refresh() {
    /** @type {CodeRow[]} */
    const found = await get("vocabulary");
    rows = found.sort((one, other) => labelOf(one).localeCompare(labelOf(other)));
    const schemes = new Set(rows.map(({ scheme }) => scheme));
    if (schemes.size === 1 || rows.length <= FIRST_ROWS) for (const scheme of schemes) opened.add(scheme);
    draw();
    const left = content.querySelector(`[data-key="${CSS.escape(place)}"]`);
    if (left instanceof HTMLElement && document.activeElement === element) left.focus();
  }

  const tools = h(
    "div",
    { class: "tools" },
    field("Find a code", sought),
    field("Which", state),
    field("Shown as", layout),
  );
  const element = h("div", { tabindex: "-1" }, keeperPage("vocabulary", "Codes", ADVICE, tools, content));
  bind(element, () => ({ "/": () => sought.select() }));
  return { element, refresh, revised: refresh, focus: () => element.focus() };
}
