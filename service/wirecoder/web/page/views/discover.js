import { amendAddress } from "../kit/address.js";
import { get, onlyLatest } from "../kit/api.js";
import { choice, empty, field, fill, form, h } from "../kit/dom.js";
import { group } from "../parts/group.js";

const METHODS = { seeded: "New subjects", kmeans: "k-means", linking: "Linking" };
const ADVICE =
  "Recent stories that share a subject and lack a sure code for it. A ticked story gets the code and keeps those shown.";

/** @param {Query} query @returns {View} */
export function discover(query) {
  const content = h("div", { class: "groups" }, h("p", { class: "soft" }, "Grouping…"));
  const clusters = h("input", { type: "number", min: 1, max: 1000, placeholder: "Auto", value: query.clusters });
  const method = choice({}, METHODS, query.method);
  const latest = onlyLatest();
  /** @type {ReturnType<typeof group>[]} */
  let groups = [];

  async function refresh() {
    if (!tools.reportValidity()) return;
    const asked = { clusters: clusters.value, method: method.value };
    amendAddress(asked);
    /** @type {Group[]} */
    const found = await latest(get("clusters", asked));
    groups = found.map(group);
    const nothing = empty(
      "No new subject in sight",
      "Groups appear when several recent stories share words that no code accounts for.",
    );
    fill(content, groups.length ? groups.map(({ element }) => element) : nothing);
  }

  const tools = form(
    { class: "tools", onchange: refresh },
    refresh,
    field("Groups", clusters),
    field("Method", method),
  );
  return {
    element: h("div", { class: "page" }, h("h1", {}, "Discover"), h("p", { class: "soft" }, ADVICE), tools, content),
    refresh,
    // Grouping again would move stories under the editor's hand.
    drop: (ids) => groups.map((each) => each.drop(ids)),
    revised: () => groups.map((each) => each.draw()),
  };
}
