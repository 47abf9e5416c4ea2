// Which stories a reader lists. Stories come and go around the editor's place, and never take it away.

import { onlyLatest } from "../kit/api.js";

/** @typedef {{limit: number, until?: string | null, first?: string | null}} Range */

const PAGE = 50;
const MOST = 500;
const ROWS_ABOVE = 5;

/** @param {Card} card @param {string | undefined} id */
export const goesBy = (card, id) => card.id === id || card.earlier_ids.some((earlier) => earlier === id);

export class Listing {
  /** @type {Card[]} With the open story in its old place, even once the service lists it no longer. */
  cards = [];
  /** @type {Range} */
  range = { limit: PAGE };
  isFull = false;
  #latest = onlyLatest();

  /** @param {(range: Range) => Promise<Card[]>} load @param {boolean} isByTime Whether it can start at any story. */
  constructor(load, isByTime) {
    this.load = load;
    this.isByTime = isByTime;
  }

  get hasMore() {
    return this.isFull && (this.isByTime || this.range.limit < MOST);
  }

  get hasNewer() {
    return Boolean(this.range.until);
  }

  /** @param {string | undefined} id */
  placeOf(id) {
    return this.cards.findIndex((card) => goesBy(card, id));
  }

  extend() {
    if (this.range.limit < MOST) this.range = { ...this.range, limit: this.range.limit + PAGE };
    else this.#startAt(this.cards.length - 1);
  }

  rewind() {
    this.range = { limit: PAGE };
  }

  /**
   * Gives the stories that the service lists. If new ones have pushed the `open` story off the end and the editor
   * `isAtWork` on it, the list stops following them.
   * @param {Card | undefined} open @param {boolean} isAtWork
   */
  async refresh(open, isAtWork) {
    if (open && this.isByTime && this.placeOf(open.id) < 0) this.cards = [...this.cards, open];
    let found = await this.#latest(this.load(this.range));
    const isPastEnd =
      open &&
      found.length >= this.range.limit &&
      !found.slice(0, -1).some((card) => goesBy(card, open.id)) &&
      Date.parse(open.at ?? "") <= Date.parse(found.at(-1)?.at ?? "");
    if (isPastEnd && isAtWork && this.isByTime) {
      this.#startAt(this.placeOf(open.id));
      found = await this.#latest(this.load(this.range));
    }
    this.isFull = found.length >= this.range.limit;
    return found;
  }

  /** @param {Card[]} found @param {string | undefined} openId */
  replace(found, openId) {
    const [open, ...after] = this.placeOf(openId) < 0 ? [] : this.cards.slice(this.placeOf(openId));
    this.cards = found;
    if (!open || this.placeOf(open.id) >= 0) return;
    const next = after.map((card) => this.placeOf(card.id)).find((place) => place >= 0);
    const older = found.findIndex((card) => Date.parse(card.at ?? "") < Date.parse(open.at ?? ""));
    this.cards = found.toSpliced(next ?? (older < 0 ? found.length : older), 0, open);
  }

  /** A few rows above a place. A held story is listed by the time of its hold, which its card lacks. @param {number} place */
  #startAt(place) {
    const card = this.cards
      .slice(Math.max(0, place - ROWS_ABOVE), place + 1)
      .find((each) => each.assignment_id && !each.hold);
    if (card) this.range = { limit: PAGE, until: card.at, first: card.assignment_id };
  }
}
