// Precision and recall at a glance.

import { h } from "../kit/dom.js";
import { percent } from "../kit/format.js";
import { SHARES } from "./chart.js";

export const OUTCOMES = /** @type {const} */ (["right", "wrong", "missed"]);

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", { "aria-label": title }, h("h3", {}, title), children);

/** @param {Figures} figures */
export const outcomes = (figures) => OUTCOMES.map((kind) => `${figures[kind].toLocaleString()} ${kind}`).join(", ");

/** @param {Figures} figures @param {Trend["audit_intervals"]} intervals */
export function shares(figures, intervals = {}) {
  const both = SHARES.map((share) =>
    h(
      "div",
      { class: share },
      h("b", {}, percent(figures[share])),
      h("span", { class: "key" }, share),
      intervals[share] && h("p", { class: "soft" }, `95% interval: ${intervals[share].map(percent).join(" to ")}`),
    ),
  );
  return h("div", { class: "headline-figures" }, both);
}
