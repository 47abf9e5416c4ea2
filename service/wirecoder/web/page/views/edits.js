import { keeperPage } from "../keeper/frame.js";
import { editList } from "../keeper/records.js";
import { get, onlyLatest } from "../kit/api.js";
import { action, empty, fill, h } from "../kit/dom.js";

const PAGE = 100;
const ADVICE = "What has been done to the vocabulary. An edit can be undone unless a later one depends on it.";

/** @returns {View} */
export function edits() {
  const content = h("div", { tabindex: "-1" });
  const latest = onlyLatest();
  let shown = /** @type {Edit[]} */ ([]);

  /** @param {Edit[]} kept */
  async function show(kept) {
    /** @type {Edit[]} */
    const found = await latest(get("vocabulary/history", { before: kept.at(-1)?.turn, limit: PAGE }));
    shown = [...kept, ...found];
    fill(
      content,
      shown.length ? editList(shown) : empty("No edits", "Rename, merge, split or retire a code from its page."),
      found.length === PAGE && action({ class: "plain", "data-key": "more" }, () => show(shown), "Show older edits"),
    );
  }

  const refresh = () => show([]);
  return { element: keeperPage("edits", "Edits", ADVICE, content), refresh, revised: refresh };
}
