// Figures over time.

import { h, svg } from "../kit/dom.js";
import { percent } from "../kit/format.js";

export const SHARES = /** @type {const} */ (["precision", "recall"]);

/** @param {Trend} trend With at least one step. @param {number} width */
export function chart({ steps, step_seconds }, width) {
  const [height, left, right, top, bottom] = [230, 44, 16, 12, 28];
  const points = steps.map(({ start, figures }) => ({ at: Date.parse(start), figures }));
  const [first, last] = [points[0]?.at ?? 0, points.at(-1)?.at ?? 0];
  /** @param {number} at */
  const x = (at) => left + 10 + (width - left - right - 10) * (last > first ? (at - first) / (last - first) : 0.5);
  /** @param {number} share */
  const y = (share) => top + (height - top - bottom) * (1 - share);
  /** @type {Intl.DateTimeFormatOptions} */
  const format =
    step_seconds >= 86400
      ? { dateStyle: "medium" }
      : { dateStyle: "short", timeStyle: step_seconds < 60 ? "medium" : "short" };
  /** @param {number} at */
  const when = (at) => new Date(at).toLocaleString([], format);

  /** @param {number} share */
  const rule = (share) => [
    svg("line", { x1: left, x2: width - right, y1: y(share), y2: y(share) }),
    svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ];

  /** @param {"precision" | "recall"} name */
  function series(name) {
    const known = points.flatMap(({ at, figures }) => (figures[name] === null ? [] : [{ at, share: figures[name] }]));
    const dots = known.map(({ at, share }) =>
      svg("circle", { cx: x(at), cy: y(share), r: 3.5 }, svg("title", {}, `${when(at)}: ${name} ${percent(share)}`)),
    );
    return svg(
      "g",
      { class: name },
      svg("polyline", { points: known.map(({ at, share }) => [x(at), y(share)]).join(" ") }),
      dots,
    );
  }

  /** @param {number} at @param {string} anchor */
  const label = (at, anchor) => svg("text", { x: x(at), y: height - 6, "text-anchor": anchor }, when(at));
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Precision and recall over time" },
    [0, 0.25, 0.5, 0.75, 1].map(rule),
    SHARES.map(series),
    last > first ? [label(first, "start"), label(last, "end")] : label(first, "middle"),
  );
}

/** A bar for each week's stories. @param {number[]} weeks @param {string} newest When the last week ends. */
export function weeklyBars(weeks, newest) {
  const most = Math.max(1, ...weeks);
  /** @param {number} back */
  const end = (back) =>
    new Date(Date.parse(newest) - back * 7 * 86400_000).toLocaleDateString([], { dateStyle: "medium" });
  const bars = weeks.map((stories, x) =>
    svg(
      "rect",
      { x, y: most - stories, width: 0.85, height: stories },
      svg("title", {}, `Week to ${end(weeks.length - 1 - x)}: ${stories.toLocaleString()}`),
    ),
  );
  const caption = `The ${weeks.length} weeks to ${end(0)}. The busiest had ${most.toLocaleString()}.`;
  const frame = { class: "bars", viewBox: `0 0 ${weeks.length} ${most}`, preserveAspectRatio: "none" };
  return [
    svg("svg", { ...frame, role: "img", "aria-label": "Stories by week" }, bars),
    h("p", { class: "soft" }, caption),
  ];
}
