import { keeperPage } from "../keeper/frame.js";
import { editList } from "../keeper/records.js";
import { get, onlyLatest } from "../kit/api.js";
import { action, empty, fill, h, onChange } from "../kit/dom.js";

const PAGE = 100;
const ADVICE = "What has been done to the vocabulary. An edit can be undone unless a later one depends on it.";

/** @returns {View} */
export function edits() {
  const content = h("div", { tabindex: "-1" });
  const latest = onlyLatest();
  let pages = 1;

  const draw = onChange((/** @type {[Edit[], boolean]} */ [shown, hasMore]) =>
    fill(
      content,
      shown.length ? editList(shown) : empty("No edits", "Rename, merge, split or retire a code from its page."),
      hasMore && action({ class: "plain", "data-key": "more" }, showMore, "Show older edits"),
    ),
  );

  /** All the pages in sight, as an undo may change what any of them says. */
  async function load() {
    const found = /** @type {Edit[]} */ ([]);
    for (let page = 0; page < pages && found.length === page * PAGE; page++)
      found.push(...(await get("vocabulary/history", { before: found.at(-1)?.turn, limit: PAGE })));
    return found;
  }

  async function refresh() {
    const shown = await latest(load());
    draw([shown, shown.length === pages * PAGE]);
  }

  function showMore() {
    pages++;
    return refresh();
  }

  return { element: keeperPage("edits", "Edits", ADVICE, content), refresh, revised: refresh };
}
