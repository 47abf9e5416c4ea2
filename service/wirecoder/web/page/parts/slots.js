// The rows of the open story's codes. While it is open a code keeps its row and its number, whatever becomes of it.

/** @typedef {import("./story.js").ShownCode} ShownCode */

export function slots() {
  const known = /** @type {Map<string, CardCode>} */ (new Map());
  const numbers = /** @type {Map<string, number>} */ (new Map());

  /** @param {Card} card @param {import("../work/drafts.js").Draft} draft @returns {ShownCode[]} */
  return (card, draft) => {
    const given = draft.codes(card);
    for (const code of [...card.codes, ...card.suggested]) known.set(code.code, code);
    for (const { code, label } of [...given, ...draft.changes]) {
      if (!known.has(code)) known.set(code, { code, label, by: "editor", confidence: null, terms: [], precedents: [] });
    }
    return [...known.values()].map((last) => {
      const isIn = (/** @type {CodeName[]} */ codes) => codes.some(({ code }) => code === last.code);
      // Reasons that the card no longer gives may cite a story that has since been killed.
      const code = isIn(card.codes) || isIn(card.suggested) ? last : { ...last, precedents: [] };
      if (code.by === "derived" && !isIn(given) && !numbers.has(code.code)) {
        return { ...code, state: isIn(card.codes) ? undefined : "removed" };
      }
      const number = numbers.get(code.code) ?? numbers.size + 1;
      numbers.set(code.code, number);
      if (isIn(given)) return { ...code, number, state: isIn(draft.changes) ? "added" : undefined };
      return { ...code, number, state: isIn(card.suggested) ? "suggested" : "removed" };
    });
  };
}
