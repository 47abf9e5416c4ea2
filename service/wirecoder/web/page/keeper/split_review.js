// The second step of a split: its stories, a page at a time. Filters choose which are shown, and given away in bulk.

import { afterPause, onlyLatest, post, unlessOvertaken } from "../kit/api.js";
import { action, choice, field, fill, form, h, soft } from "../kit/dom.js";
import { count, hasWords } from "../kit/format.js";
import { bind } from "../kit/keys.js";
import { notify } from "../kit/notice.js";
import { labelOf } from "../parts/story.js";
import { ideaOf, keepSplit } from "../work/splits.js";
import { KINDS, storyRow, totals } from "./split_rows.js";
import { worklist } from "./worklist.js";

const PAGE = 50;
/** No code has a line break. */
const NONE = "\n";
/** @param {import("../work/splits.js").Sharing} sharing @param {Child} buttons */
export function splitReview(sharing, buttons) {
  const { draft, proposal } = sharing;
  const place = sharing.changed.size ? { kind: "changed" } : (draft.place ?? {});
  const options = {
    ...Object.fromEntries(proposal.parts.map((each) => [each.code, labelOf(each)])),
    [NONE]: "No part",
  };
  const [part, kind] = [choice({}, { "": "Any", ...options }, place.part), choice({}, KINDS, place.kind)];
  const sought = h("input", { type: "search", value: place.find, dir: "auto" });
  const target = choice({ "aria-label": "The part to give them to" }, options);
  const [summary, range] = [h("span"), h("span", { class: "soft", "aria-live": "polite" })];
  const [earlier, later] = [
    h("button", { onclick: () => turn(-1) }, "Previous"),
    h("button", { onclick: () => turn(1) }, "Next"),
  ];
  const bulk = action({}, giveAll);
  const latest = onlyLatest();
  /** As of the last change of filter. A story that is moved stays under the keeper's hand. */
  let matching = /** @type {ProposedStory[]} */ ([]);
  let start = 0;
  const filters = () => ({ part: part.value, kind: kind.value, find: sought.value });
  /** The last page asked for, which may yet be on its way, and the filters that chose its stories. */
  let asked = { from: 0, stories: matching, by: filters() };

  /** Gives a function that takes it back. @param {ProposedStory[]} stories @param {string[]} codes */
  function give(stories, codes) {
    sharing.give(stories, codes);
    draw();
    return takeBack;
  }

  function takeBack() {
    sharing.takeBack();
    draw();
  }

  function giveAll() {
    give(matching, target.value === NONE ? [] : [target.value]);
    notify(`Moved ${count(matching.length, "story", "stories")}. Ctrl+Z takes that back.`);
  }

  /** @type {ReturnType<typeof worklist<ProposedStory>>} */
  const list = worklist({
    title: "Stories",
    storyOf: (/** @type {ProposedStory} */ story) => story.id,
    row: (story) => storyRow(sharing, story, (codes) => give([story], codes)),
    keys: (story) => ({
      0: () => give([story], []),
      ...Object.fromEntries(proposal.parts.map(({ code }, at) => [at + 1, () => give([story], [code])])),
    }),
    found: () => ideaOf(draft).parts.flatMap((each) => ("words" in each ? each.words : [])),
    beyond: (step) => turn(step).then((first) => first && list.goTo(step > 0 ? first : matching[start + PAGE - 1])),
  });

  function draw() {
    const shown = matching.slice(start, start + PAGE);
    list.draw(shown);
    fill(summary, totals(sharing));
    const [from, to, all] = [start + 1, start + shown.length, matching.length].map((each) => each.toLocaleString());
    fill(range, shown.length ? `${from} to ${to} of ${all}` : "No story matches");
    fill(bulk, `Give all ${all} to`);
    [earlier.hidden, later.hidden] = [matching.length <= PAGE, matching.length <= PAGE];
    // Until the list has caught up with the filters, "all" would be other stories than they say.
    const isCurrent = matching === asked.stories && JSON.stringify(asked.by) === JSON.stringify(filters());
    bulk.disabled = !(shown.length && isCurrent);
  }

  /** @param {Set<string>} ids @returns {Promise<void>} */
  function drop(ids) {
    const rest = (/** @type {ProposedStory[]} */ stories) => stories.filter(({ id }) => !ids.has(id));
    [proposal.stories, matching] = [rest(proposal.stories), rest(matching)];
    return show({ ...asked, stories: rest(asked.stories) });
  }

  /** The proposal may be old, so no page is shown until its stories are known to be still public. @param {typeof asked} page */
  async function show(page) {
    const { from, stories, by } = page;
    asked = page;
    const at = Math.max(0, Math.min(from, Math.floor((stories.length - 1) / PAGE) * PAGE));
    const ids = stories.slice(at, at + PAGE).map(({ id }) => id);
    const gone = new Set(await latest(post("gone", ids)));
    if (gone.size) return drop(gone);
    [matching, start] = [stories, at];
    draft.place = { ...by, start: String(start) };
    if (element.isConnected) keepSplit(draft);
    draw();
  }

  /** Gives the first story of the new page, if there is one. @param {1 | -1} step */
  async function turn(step) {
    if (!matching[start + step * PAGE]) return;
    await show({ ...asked, from: start + step * PAGE });
    list.rewind();
    return matching[start];
  }

  function filter(from = 0) {
    const marked = kind.value === "chosen" ? sharing.choices : kind.value === "changed" ? sharing.changed : null;
    const isInPart = (/** @type {string[]} */ codes) =>
      part.value === NONE ? !codes.length : codes.includes(part.value);
    const wanted = proposal.stories.filter(
      (story) =>
        (!part.value || isInPart(sharing.codes(story))) &&
        (marked ? marked.has(story.id) : !kind.value || story.ground === kind.value) &&
        hasWords(story.headline, sought.value),
    );
    return show({ from, stories: wanted, by: filters() });
  }

  const refilter = afterPause(filter);
  function oninput() {
    bulk.disabled = true;
    refilter();
  }

  const heading = h("h1", {}, `Split ${labelOf(draft.name)}`, soft("the most doubtful first"));
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "results" },
    h("div", { class: "tools bar" }, heading, summary, h("span", { class: "buttons" }, buttons)),
    h(
      "div",
      { class: "tools bar" },
      form({ class: "tools", oninput }, filter, field("Part", part), field("Placed", kind), field("Headline", sought)),
      h("span", { class: "buttons" }, bulk, target),
      h("span", { class: "buttons" }, range, earlier, later),
    ),
    list.element,
  );
  bind(element, () => ({ "Ctrl+z": takeBack }));
  const load = () => filter(Number(place.start ?? 0)).catch(unlessOvertaken);
  return { element, focus: list.focus, load, drop };
}
