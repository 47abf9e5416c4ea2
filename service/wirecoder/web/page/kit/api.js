// Calls the desk's endpoints, always by relative addresses. A failure becomes an error whose message is a sentence.

import { sentence } from "./format.js";

const TIMEOUT_MILLISECONDS = 30_000;
const MOST_ITEMS = 1000;

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status) {
    super(sentence(message));
    this.status = status;
  }
}

/** A later request has made this one's answer useless. It is no failure, and is never shown. */
export class Overtaken extends Error {}

/** @param {unknown} error */
export const unlessOvertaken = (error) => (error instanceof Overtaken ? undefined : Promise.reject(error));

/** @param {unknown} error @param {number} status */
export const isRefusal = (error, status) => error instanceof Refusal && error.status === status;

/** @param {string} path @param {RequestInit} [options] @returns {Promise<any>} */
async function call(path, options) {
  const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
  const response = await fetch(`v1/desk/${path}`, { ...options, signal }).catch(() => null);
  if (!response) throw new Refusal("The service cannot be reached.", 0);
  if (response.status === 401) throw new Refusal("You have been signed out. Your unsaved changes are kept.", 401);
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Refusal(answer?.message ?? `The service could not answer (status ${response.status}).`, response.status);
}

/** Without the fields that were left empty. @param {object} fields */
export const filled = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

/** @param {string} path @param {object} query */
export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(filled(query))}`);

/** @param {string} path @param {unknown} body */
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/**
 * The answers to as many requests as a long list needs.
 * @template Item, Answer
 * @param {Item[]} items @param {(some: Item[]) => Promise<Answer>} request
 */
export async function inParts(items, request) {
  const answers = [];
  for (let at = 0; at < items.length; at += MOST_ITEMS) answers.push(await request(items.slice(at, at + MOST_ITEMS)));
  return answers;
}

/** Gives a wrapper for requests, in which all but the latest end in `Overtaken`. */
export function onlyLatest() {
  let latest = 0;
  /** @template Answer @param {Promise<Answer>} request */
  return (request) => {
    const turn = ++latest;
    return request.finally(() => turn !== latest && Promise.reject(new Overtaken()));
  };
}

/** A poll for what is costly to load, and has just been loaded. @param {() => Promise<unknown>} work */
export function atMostEvery(work, milliseconds = 5000) {
  let doneAt = Date.now();
  return async () => {
    if (Date.now() - doneAt < milliseconds) return;
    await work();
    doneAt = Date.now();
  };
}

/** Gives a function that does `work` once its calls have paused. @param {() => unknown} work */
export function afterPause(work, milliseconds = 200) {
  let waiting = 0;
  return () => {
    clearTimeout(waiting);
    waiting = setTimeout(work, milliseconds);
  };
}
