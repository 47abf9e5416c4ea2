// A list of stories beside the one that is open: the frame of the wire, the review queue, search and a code's errors.

import { amendAddress } from "../kit/address.js";
import { get, isRefusal, onlyLatest, unlessOvertaken } from "../kit/api.js";
import { action, fill, h, soft } from "../kit/dom.js";
import { bind } from "../kit/keys.js";
import { isJudged, unsavedDraft } from "../work/drafts.js";
import { absence } from "./absence.js";
import { goesBy, Listing } from "./listing.js";
import { rows } from "./rows.js";
import { sheet } from "./sheet.js";

const ROWS_AHEAD = 3;

/**
 * In a `queue`, a judged story leaves, unless it is held, and the next one opens. An editor is never moved to another
 * story otherwise, lest Enter confirm the wrong one.
 * @param {object} options
 * @param {string} options.title
 * @param {(range: import("./listing.js").Range) => Promise<Card[]>} options.load
 * @param {HTMLElement} options.nothing What is shown for an empty list.
 * @param {string} [options.first] The id of the story to open.
 * @param {boolean} [options.live] Whether the list is by time, and is loaded again at every poll.
 * @param {boolean} [options.queue]
 * @param {() => Child} [options.caption]
 * @param {(card: Card) => import("./rows.js").Detail} [options.detail]
 * @param {() => string[]} [options.found] Words to mark in the open story.
 */
export function reader({
  title,
  load,
  nothing,
  first,
  live = false,
  queue = false,
  caption,
  detail = () => ({}),
  found = () => [],
}) {
  const listing = new Listing(load, live);
  const list = rows(title, pick, detail);
  const latestStory = onlyLatest();
  /** Stories that have been held or killed. The open one stays in the listing unseen, to mark the editor's place. */
  const absent = /** @type {Set<string>} */ (new Set());
  let chosen = first;
  let hasLoaded = false;
  let isAtWork = queue || Boolean(first);
  /** @type {{card: Card, sheet: ReturnType<typeof sheet>} | undefined} */
  let open;

  const counted = soft();
  const newer = paging(rewind, "↑ Newer stories");
  const more = paging(extend, "Show more");
  const back = action({ class: "plain back" }, () => element.classList.remove("reading"), "‹ All stories");
  const pane = h("div", { class: "pane" });
  const stories = h("section", { class: "stories" }, h("h1", {}, title, counted), newer, list.element, more);
  const element = h("div", { class: isAtWork ? "reader reading" : "reader", tabindex: "-1" }, stories, back, pane);

  const rest = () => (list.element.checkVisibility() ? list.element : element).focus({ preventScroll: true });
  const isDue = (/** @type {Card} */ card) => !absent.has(card.id) && !(queue && isJudged(card));
  const isShown = (/** @type {Card} */ card) =>
    isDue(card) || (!absent.has(card.id) && (card.hold || goesBy(card, chosen)));

  /** The button may hide itself, which would leave the focus nowhere. @param {() => unknown} work @param {string} text */
  function paging(work, text) {
    function turn() {
      rest();
      return work();
    }
    return action({ class: "plain", hidden: true }, turn, text);
  }

  function draw() {
    const shown = listing.cards.filter(isShown);
    const isPart = listing.hasMore || listing.hasNewer;
    list.draw(
      shown,
      shown.find((card) => goesBy(card, chosen)),
    );
    fill(counted, queue ? `${shown.filter(isDue).length}${isPart ? "+" : ""} waiting` : caption?.());
    [more.hidden, newer.hidden] = [!listing.hasMore, !listing.hasNewer];
    element.classList.toggle("bare", !shown.length && !chosen);
  }

  async function read() {
    const id = chosen;
    if (!id) return;
    const asking = get(queue ? "review/story" : "story", { id }).catch((error) =>
      isRefusal(error, 404) ? null : Promise.reject(error),
    );
    /** @type {Card | null | undefined} */
    const card = await latestStory(asking).catch(unlessOvertaken);
    if (card === undefined || id !== chosen) return;
    if (card === null) {
      if (open || !pane.hasChildNodes()) fill(pane, absence(id));
      open = undefined;
      absent.add(listing.cards[listing.placeOf(id)]?.id ?? id);
      return draw();
    }
    absent.delete(card.id);
    listing.cards = listing.cards.map((each) =>
      goesBy(card, each.id) ? { ...card, body: each.body, similarity: each.similarity } : each,
    );
    open?.sheet.update(card);
    const done = () => queue && chosen === id && advance();
    open = { card, sheet: open?.sheet ?? sheet(card, { reload: read, done, changed: draw, rest, found: found() }) };
    if (open.sheet.element.parentNode !== pane) fill(pane, open.sheet.element);
  }

  /** @param {string | undefined} id */
  function choose(id) {
    [chosen, open] = [id, undefined];
    if (element.isConnected && (queue || !live)) amendAddress({ open: id });
    fill(pane, !id && nothing);
    draw();
    list.reveal();
    return read();
  }

  /** @param {string} id */
  function pick(id) {
    isAtWork = true;
    element.classList.add("reading");
    rest();
    return id === chosen || choose(id);
  }

  /** @param {1 | -1} step */
  function move(step) {
    const place = listing.placeOf(chosen);
    const ahead = (
      step > 0 ? listing.cards.slice(place + 1) : listing.cards.slice(0, Math.max(0, place)).reverse()
    ).filter(isShown);
    // An editor whose story has gone, or has left the queue, must have a way on, even if it was the last.
    const here = listing.cards[place];
    const isStranded = absent.has(here?.id ?? chosen ?? "") || (step > 0 && here && !isDue(here));
    const next = ahead[0] ?? (isStranded && listing.cards.find(isShown));
    if (next) pick(next.id);
    if (step > 0 && ahead.length <= ROWS_AHEAD && listing.hasMore) more.click();
    else if (step < 0 && !ahead[0] && listing.hasNewer) newer.click();
  }

  /** To the next story that is due; after the last, to the first. */
  async function advance() {
    const [id, next] = [chosen, () => listing.cards.slice(listing.placeOf(chosen) + 1).find(isDue)];
    if (!next() && listing.hasMore) await extend().catch(unlessOvertaken);
    if (id === chosen) await choose((next() ?? listing.cards.find(isDue))?.id);
  }

  function extend() {
    listing.extend();
    return refresh();
  }

  function rewind() {
    listing.rewind();
    [chosen, open] = [undefined, undefined];
    return refresh();
  }

  async function refresh() {
    await read();
    const cards = await listing.refresh(open?.card, isAtWork || Boolean(open && unsavedDraft(open.card)));
    for (const card of cards) if (!goesBy(card, chosen)) absent.delete(card.id);
    listing.replace(cards, chosen);
    draw();
    if (!hasLoaded) list.reveal();
    hasLoaded = true;
    if (chosen) return;
    const due = listing.cards.find(isDue);
    await (due || !listing.hasNewer ? choose(due?.id) : rewind());
  }

  /** @param {Set<string>} ids */
  function drop(ids) {
    for (const id of ids) absent.add(id);
    return read();
  }

  /** @param {string[]} ids */
  async function revised(ids) {
    if (queue && ids.length === 1) await choose(ids[0]);
    await refresh();
  }

  const [down, up] = [() => move(1), () => move(-1)];
  bind(list.element, () => ({ ArrowDown: down, ArrowUp: up }));
  bind(element, () => ({ j: down, k: up, ...open?.sheet.keys() }));
  return { element, refresh, poll: live ? refresh : read, focus: rest, drop, revised };
}
