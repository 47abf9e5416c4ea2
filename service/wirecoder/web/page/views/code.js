// The page of one code.

import { merge, rename, retire } from "../keeper/changes.js";
import { tabs } from "../keeper/frame.js";
import { editList, ruleList } from "../keeper/records.js";
import { addressOf, codeAddress } from "../kit/address.js";
import { atMostEvery, get, onlyLatest, unlessOvertaken } from "../kit/api.js";
import { action, fill, h, onChange, soft } from "../kit/dom.js";
import { time } from "../kit/format.js";
import { weeklyBars } from "../parts/chart.js";
import { card, outcomes, shares } from "../parts/figures.js";
import { chip, codeLink, ERRORS, labelOf, storyLink } from "../parts/story.js";

/** @param {string} title @param {Child[]} children */
const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);

/** @param {string} view @param {string} code @param {string} text */
const linkTo = (view, code, text) => h("a", { href: addressOf(view, { code }), "data-key": view }, text);

/** @param {CodePage} page */
function figures({ summary: { code, stories, quality }, weeks, newest }) {
  const total = h(
    "div",
    { class: "headline-figures" },
    h("div", {}, h("b", {}, stories.toLocaleString()), stories === 1 ? "story" : "stories"),
  );
  const isJudged = quality.right + quality.wrong + quality.missed > 0;
  return h(
    "div",
    { class: "samples" },
    card("Volume", total, newest && [weeklyBars(weeks, newest), linkTo("search", code, "All its stories")]),
    card(
      "Quality in the last 30 days",
      isJudged
        ? [shares(quality), h("p", {}, `Codes: ${outcomes(quality)}.`), linkTo("quality", code, "Over time")]
        : h("p", { class: "soft" }, "No story with this code has been judged."),
    ),
  );
}

/** @param {CodePage} page */
function relations({ summary, ancestors, children, matches, predecessors, synonyms, aliases }) {
  const chips = (/** @type {CodeRow[]} */ rows) =>
    rows.map((row) => chip(row, row.stories > 0 && h("i", {}, row.stories.toLocaleString())));
  const words = (/** @type {string[]} */ some) => (some.length ? [some.join(", ")] : []);
  const facts = Object.entries({
    Scheme: [summary.scheme],
    Broader: chips(ancestors),
    Narrower: chips(children),
    "Given with it": chips(matches),
    "In place of": predecessors.map((row) => chip(row)),
    "Also called": words(synonyms),
    "Also spelt": words(aliases),
  }).filter(([, values]) => values.length);
  return h(
    "dl",
    {},
    facts.map(([name, values]) => [
      h("dt", { class: "soft" }, name),
      h("dd", { class: "buttons", dir: "auto" }, values),
    ]),
  );
}

/** @param {CodePage} page */
function stories({ summary, typical, errors }) {
  /** @param {string} id @param {string} headline @param {Child} [note] */
  const item = (id, headline, note) => h("li", { "data-story": id }, storyLink(id, headline), note);
  const list = (/** @type {Child[]} */ items) => (items.length ? h("ol", { class: "entries" }, items) : soft("None"));
  const erred = errors.map(({ story_id, headline, kind, at }) =>
    item(story_id, headline, soft(ERRORS[kind], ", ", time(at))),
  );
  return h(
    "div",
    { class: "columns" },
    section("Typical stories", list(typical.map(({ id, headline }) => item(id, headline)))),
    section("Recent errors", list(erred), erred.length > 0 && linkTo("errors", summary.code, "Read its errors")),
  );
}

/** @param {Query} query @returns {View} */
export function code(query) {
  const content = h("div", { class: "page", tabindex: "-1" }, h("h1", {}, query.code || "Code"));
  const latest = onlyLatest();

  /** @param {CodePage} page */
  function controls(page) {
    const { code, state, stories } = page.summary;
    const [successor] = page.successors;
    if (state !== "in_use")
      return h(
        "p",
        { class: "news" },
        `This code is ${state}. `,
        successor && ["Its place is taken by ", codeLink(successor), "."],
      );
    /** @param {string} text @param {(page: CodePage) => Promise<Edit | undefined>} change */
    const button = (text, change) =>
      action(
        { "data-key": text },
        async () => {
          // A poll may overtake this refresh, which must not hide what came of the change.
          const heir = (await change(page).finally(() => refresh().catch(unlessOvertaken)))?.into[0];
          if (heir) location.assign(codeAddress(heir.code));
        },
        text,
      );
    const splitting = () => location.assign(addressOf("split", { code }));
    return h(
      "div",
      { class: "buttons" },
      button("Rename…", rename),
      button("Merge…", merge),
      action({ "data-key": "split", disabled: !stories }, splitting, "Split…"),
      button("Retire…", retire),
    );
  }

  const draw = onChange((/** @type {[CodePage, Edit[]]} */ [page, edits]) => {
    const { summary, rules } = page;
    if (content.isConnected) document.title = `${labelOf(summary)} · wirecoder`;
    fill(
      content,
      h("h1", { dir: "auto" }, labelOf(summary), summary.label && soft(summary.code)),
      controls(page),
      section("Place in the vocabulary", relations(page)),
      figures(page),
      stories(page),
      section("Rules", rules.length ? ruleList(rules) : soft("No rule names it.")),
      edits.length > 0 && section("Edits", editList(edits)),
    );
  });

  async function refresh() {
    const asked = { code: query.code };
    draw(await latest(Promise.all([get("vocabulary/code", asked), get("vocabulary/history", asked)])));
  }

  const poll = atMostEvery(refresh);
  // A redraw would take away the button that an open dialog is to give the focus back to.
  return {
    element: [tabs(), content],
    refresh,
    poll: async () => document.querySelector("dialog") ?? poll(),
    drop: refresh,
    revised: refresh,
  };
}
