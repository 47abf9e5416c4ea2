import { get, onlyLatest } from "./api.js";
import { choice, count, empty, field, fill, h, percent, svg } from "./dom.js";

const HOUR = 3600_000;
const PERIODS = { 0: "All time", [HOUR]: "Last hour", [24 * HOUR]: "Last day", [168 * HOUR]: "Last week", [720 * HOUR]: "Last 30 days" };
const SHARES = ["precision", "recall"];

function chart({ steps, step_seconds }, width) {
  const [height, left, right, top, bottom] = [230, 44, 16, 12, 28];
  const times = steps.map((step) => Date.parse(step.start));
  const span = times.at(-1) - times[0];
  const x = (at) => left + 10 + (width - left - right - 10) * (span ? (at - times[0]) / span : 0.5);
  const y = (share) => top + (height - top - bottom) * (1 - share);
  const format = step_seconds >= 86400 ? { dateStyle: "medium" } : { dateStyle: "short", timeStyle: step_seconds < 60 ? "medium" : "short" };
  const when = (at) => new Date(at).toLocaleString([], format);
  const rule = (share) => [
    svg("line", { x1: left, x2: width - right, y1: y(share), y2: y(share) }),
    svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ];
  const series = (name) => {
    const points = steps.map((step, place) => [times[place], step.figures[name]]).filter(([, share]) => share !== null);
    const dot = ([at, share]) =>
      svg("circle", { cx: x(at), cy: y(share), r: 3.5 }, svg("title", {}, `${when(at)}: ${name} ${percent(share)}`));
    return svg("g", { class: name }, svg("polyline", { points: points.map(([at, share]) => [x(at), y(share)]).join(" ") }), points.map(dot));
  };
  const label = (at, anchor) => svg("text", { x: x(at), y: height - 6, "text-anchor": anchor }, when(at));
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Precision and recall over time" },
    [0, 0.25, 0.5, 0.75, 1].map(rule),
    SHARES.map(series),
    span ? [label(times[0], "start"), label(times.at(-1), "end")] : label(times[0], "middle"));
}

function table(title, rows, chosen, choose) {
  const row = ([name, figures]) =>
    h("tr", {},
      h("th", { scope: "row" }, h("button", { class: "plain", "aria-pressed": String(name === chosen), onclick: () => choose(name === chosen ? null : name) }, name)),
      SHARES.map((share) => h("td", {}, percent(figures[share]))),
      ["right", "wrong", "missed"].map((outcome) => h("td", {}, figures[outcome].toLocaleString())));
  const headings = [title, "Precision", "Recall", "Right", "Wrong", "Missed"].map((text) => h("th", { scope: "col" }, text));
  return h("div", { class: "scrolls" }, h("table", { class: "numbers" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, Object.entries(rows).map(row))));
}

function sample(title, stories, figures, note, intervals = {}) {
  const figure = (share) =>
    h("div", { class: share },
      h("b", {}, percent(figures[share])),
      h("span", { class: "key" }, share),
      intervals[share] && h("p", { class: "soft" }, `95% interval: ${intervals[share].map(percent).join(" to ")}`));
  const counts = ["right", "wrong", "missed"].map((outcome) => `${figures[outcome].toLocaleString()} ${outcome}`);
  return h("section", { "aria-label": title },
    h("h3", {}, title),
    h("div", { class: "headline-figures" }, SHARES.map(figure)),
    h("p", {}, `${count(stories, "judged story", "judged stories")}. Codes: ${counts.join(", ")}.`),
    h("p", { class: "soft" }, note));
}

function samples(trend) {
  const { answered, marked } = trend.audit_response;
  const response = marked
    ? `In the last 7 days editors answered ${answered.toLocaleString()} of the ${marked.toLocaleString()} drawn (${percent(answered / marked)}).`
    : "None was drawn in the last 7 days.";
  return h("div", { class: "samples" },
    sample("Random audit", trend.audit_stories, trend.audit, `The true figure, if every story drawn is answered. ${response}`, trend.audit_intervals),
    sample("All feedback", trend.stories, trend.total, "Reads low, since editors mostly report mistakes. The chart and the tables are of all feedback."));
}

export function quality() {
  const [content, period] = [h("div"), choice({ onchange: () => refresh() }, PERIODS)];
  const latest = onlyLatest();
  let scope = {};

  async function narrow(changes) {
    scope = { ...scope, ...changes };
    await refresh();
    content.querySelector("h2")?.focus();
  }

  async function refresh() {
    const since = Number(period.value) ? new Date(Date.now() - period.value).toISOString() : "";
    const trend = await latest(get("quality", { ...scope, since }));
    if (!trend.stories && !scope.scheme && !scope.code) return fill(content, empty("Nothing judged in this period", "Confirm or correct some stories, and the figures appear here."));
    fill(content,
      h("h2", { tabindex: "-1" }, scope.code ?? scope.scheme ?? "All codes"),
      samples(trend),
      trend.steps.length > 0 && chart(trend, content.clientWidth),
      table("Scheme", trend.schemes, scope.scheme, (scheme) => narrow({ scheme, code: null })),
      table("Code", trend.codes, scope.code, (code) => narrow({ code })));
  }

  const advice = "Precision is the share of the service's own codes that editors kept, and recall the share of their final codes that it gave. Choose a scheme or a code to see it over time.";
  const tools = h("div", { class: "tools" }, field("Period", period));
  return { element: h("div", { class: "page" }, h("h1", {}, "Quality"), h("p", { class: "soft" }, advice), tools, content), refresh };
}
