// A request that failed may have arrived all the same, so it keeps its id until it has been answered.

const unanswered = /** @type {Map<string, string>} */ (new Map());

// crypto.randomUUID is missing over plain HTTP.
const newId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** The id for a request that says this, and what to call once it has been accepted. @param {unknown} said */
export function attempt(said) {
  const content = JSON.stringify(said);
  const id = unanswered.get(content) ?? newId();
  unanswered.set(content, id);
  return { id, answered: () => unanswered.delete(content) };
}
