// Splits a code: its parts are named, then its stories are reviewed, and only then is anything changed.

import { tabs } from "../keeper/frame.js";
import { splitParts } from "../keeper/split_parts.js";
import { splitReview } from "../keeper/split_review.js";
import { totals } from "../keeper/split_rows.js";
import { codeAddress } from "../kit/address.js";
import { get, isRefusal, post } from "../kit/api.js";
import { ask } from "../kit/dialog.js";
import { action, empty, fill, h } from "../kit/dom.js";
import { count } from "../kit/format.js";
import { notify } from "../kit/notice.js";
import { labelOf } from "../parts/story.js";
import { editorName } from "../work/editor.js";
import { sendEdit } from "../work/edits.js";
import { dropSplit, ideaOf, keepSplit, Sharing, splitOf } from "../work/splits.js";

/** @param {Query} query @returns {View} */
export function split({ code = "" }) {
  const content = h("div", { class: "results" }, empty("Sharing out the stories…"));
  let draft = splitOf({ code, label: null });
  /** @type {ReturnType<typeof splitReview> | undefined} */
  let review;

  function leave() {
    dropSplit(draft);
    if (content.isConnected) location.assign(codeAddress(code));
  }

  async function discard() {
    const loss = h("p", {}, "Its parts and your choices are lost. No story has been changed.");
    if (!draft.parts.length || (await ask("Discard this split?", loss, "Discard"))) leave();
  }

  const discarding = () => action({ class: "plain" }, discard, "Discard");

  /** @param {string} [trouble] */
  function showParts(trouble) {
    [review, draft.isProposed] = [undefined, false];
    keepSplit(draft);
    const parts = splitParts(draft, propose, discarding(), trouble);
    fill(content, parts.element);
    parts.focus();
  }

  /** @param {Proposal} [earlier] */
  async function propose(earlier) {
    const proposal = await post("vocabulary/split/proposal", ideaOf(draft));
    if (!content.isConnected) return;
    draft.isProposed = true;
    const sharing = new Sharing(draft, proposal, earlier);
    const applying = action({ class: "main" }, () => apply(sharing), "Apply the split…");
    review = splitReview(sharing, [discarding(), action({}, () => showParts(), "Change the parts"), applying]);
    fill(content, review.element);
    review.focus();
    await review.load();
  }

  /** @param {Sharing} sharing */
  async function apply(sharing) {
    const { proposal, request } = sharing;
    const outcome = [
      totals(sharing),
      h("p", {}, `${labelOf(draft.name)} ${draft.isKept ? "stays in use" : "is retired"}. It can be undone.`),
      proposal.more && h("p", {}, "The code has older stories too, which are proposed next."),
    ];
    await editorName();
    try {
      const title = `Apply the split to ${count(proposal.stories.length, "story", "stories")}?`;
      if (!(await ask(title, outcome, "Apply", () => sendEdit("split", request)))) return;
    } catch (error) {
      if (!isRefusal(error, 409)) throw error;
      await proposeAgain(proposal);
      return notify("Nothing was applied: the code or its stories have changed. Your other choices are kept.");
    }
    if (!proposal.more) return leave();
    draft = { ...draft, choices: [], place: {}, before: proposal.more };
    keepSplit(draft);
    await proposeAgain();
  }

  /** Asking again would not mend a refusal. The parts can be changed, or the split discarded. @param {Proposal} [earlier] */
  const proposeAgain = (earlier) =>
    propose(earlier).catch((error) => {
      if (![400, 404, 409, 413].some((status) => isRefusal(error, status))) throw error;
      showParts(error.message);
    });

  async function refresh() {
    if (draft.parts.length) draft.name = await get("code", { code });
    else {
      /** @type {CodePage} */
      const { summary } = await get("vocabulary/code", { code });
      if (!content.isConnected) return;
      if (summary.state !== "in_use") return location.replace(codeAddress(summary.code));
      draft = splitOf(summary);
    }
    await (draft.isProposed ? proposeAgain() : showParts());
  }

  return { element: [tabs("split"), content], refresh, drop: (ids) => review?.drop(ids) };
}
