// A table that can be sorted by any column.

import { h } from "../kit/dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name
 * @property {(row: Row) => string | number | null} value What it is sorted by. Null comes last either way.
 * @property {(row: Row) => Child} cell
 * @property {boolean} [largestFirst]
 */

/**
 * An `order` is a column's name, after a minus sign if it descends. With none, the rows keep theirs.
 * @template Row
 * @param {object} options
 * @param {string} options.title
 * @param {Column<Row>[]} options.columns The first names the row.
 * @param {Row[]} options.rows
 * @param {string | undefined} options.order
 * @param {(order: string) => unknown} options.sort
 * @param {number} [options.most] How many rows to show.
 */
export function table({ title, columns, rows, order = "", sort, most }) {
  const sign = order.startsWith("-") ? -1 : 1;
  const sorted = columns.find(({ name }) => name === order.replace(/^-/, ""));

  /** @param {Row} one @param {Row} other */
  function compare(one, other) {
    const [first, second] = [sorted?.value(one) ?? null, sorted?.value(other) ?? null];
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    return sign * (typeof first === "string" ? first.localeCompare(String(second)) : first - Number(second));
  }

  /** @param {Column<Row>} column */
  function heading(column) {
    const descends = column === sorted ? sign > 0 : column.largestFirst;
    const onclick = () => sort(`${descends ? "-" : ""}${column.name}`);
    const direction = column === sorted && (sign > 0 ? "ascending" : "descending");
    return h(
      "th",
      { scope: "col", "aria-sort": direction },
      h("button", { class: "plain", "data-key": `${title} ${column.name}`, onclick }, column.name),
    );
  }

  /** @param {Row} row */
  const line = (row) =>
    h(
      "tr",
      {},
      columns.map(({ cell }, place) => (place ? h("td", {}, cell(row)) : h("th", { scope: "row" }, cell(row)))),
    );
  const body = h("tbody", {}, rows.toSorted(compare).slice(0, most).map(line));
  return h(
    "div",
    { class: "scrolls" },
    h("table", { class: "numbers", "aria-label": title }, h("thead", {}, h("tr", {}, columns.map(heading))), body),
  );
}
