// Loads the list of suspects, and says how it stands.

import { get } from "../kit/api.js";
import { empty, h } from "../kit/dom.js";
import { sentence, time } from "../kit/format.js";
import { markCount, markedAmong, markOf } from "./marks.js";

const PAGE = 50;
const MOST = 1000;

/** It outlasts a visit to another view. */
let limit = PAGE;

export function lengthen() {
  limit = Math.min(MOST, limit + PAGE);
}

/** The head of the list, and any marked suspect further down, as after a reload or in a new list. */
export async function loadQueue() {
  /** @type {SuspectQueue} */
  let queue = await get("suspects/queue", { limit });
  const isCut = queue.suspects.length === limit && limit < MOST;
  if (isCut && markedAmong(queue.suspects).length < markCount()) queue = await get("suspects/queue", { limit: MOST });
  const listed = queue.suspects.filter((suspect, at) => at < limit || markOf(suspect) !== undefined);
  return { ...queue, suspects: listed, isCut };
}

/** What there is to say in place of an empty list. @param {SuspectQueue} queue */
export function absence({ state, failure }) {
  if (state === "ready") return empty("No suspects", "No stored coding looks like a mistake.");
  if (state === "failed") return empty("No list yet", sentence(`${failure}`), " It will be tried again.");
  return empty("Looking for suspects…", "A large store takes a few minutes. The list will appear here by itself.");
}

/** @param {SuspectQueue} queue */
export function age({ state, failure, made }) {
  if (state === "ready") return null;
  const outlook = state === "working" ? "A new one is being worked out." : sentence(`${failure}`);
  return h("p", { class: "age soft" }, "This list dates from ", time(made), ". ", outlook);
}
