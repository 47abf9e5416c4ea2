// The one owner of the verdicts that are marked and not yet saved. Like a story's draft, they last through other views
// and a reload, and hold none of any story's text.

/** Whether each suspect is accepted, the last marked last. @type {Map<string, boolean>} */
const marks = new Map(JSON.parse(sessionStorage.getItem("verdicts") ?? "[]"));

const store = () => sessionStorage.setItem("verdicts", JSON.stringify([...marks]));

/** @param {SuspectCard} suspect */
export const keyOf = ({ story_id, code, kind }) => JSON.stringify([story_id, code, kind]);

export const markCount = () => marks.size;

/** @param {SuspectCard} suspect */
export const markOf = (suspect) => marks.get(keyOf(suspect));

/** @param {SuspectCard} suspect @param {boolean | undefined} accept */
export function setMark(suspect, accept) {
  marks.delete(keyOf(suspect));
  if (accept !== undefined) marks.set(keyOf(suspect), accept);
  store();
}

/** In the order of their marking. @param {SuspectCard[]} suspects */
export function markedAmong(suspects) {
  const byKey = new Map(suspects.map((suspect) => [keyOf(suspect), suspect]));
  return [...marks].flatMap(([key, accept]) => {
    const suspect = byKey.get(key);
    return suspect ? [{ suspect, accept }] : [];
  });
}

/** Gives how many other marks there were. @param {SuspectCard[]} suspects */
export function keepOnly(suspects) {
  const listed = new Set(suspects.map(keyOf));
  const others = [...marks.keys()].filter((key) => !listed.has(key));
  for (const key of others) marks.delete(key);
  store();
  return others.length;
}

addEventListener("beforeunload", (event) => marks.size && event.preventDefault());
