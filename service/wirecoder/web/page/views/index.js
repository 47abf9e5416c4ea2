// Every view, by its name in the address. `key` is what follows `g` to go there; a view without one is not in the menu,
// and may be `under` one that is.

import { code } from "./code.js";
import { discover } from "./discover.js";
import { edits } from "./edits.js";
import { errors } from "./errors.js";
import { history } from "./history.js";
import { quality } from "./quality.js";
import { review } from "./review.js";
import { rules } from "./rules.js";
import { search } from "./search.js";
import { split } from "./split.js";
import { suspects } from "./suspects.js";
import { tryIt } from "./try.js";
import { vocabulary } from "./vocabulary.js";
import { wire } from "./wire.js";

/** @typedef {{name: string, title: string, key?: string, under?: string, make: (query: Query) => View}} Listed */

/** @type {[Listed, ...Listed[]]} */
export const VIEWS = [
  { name: "wire", title: "Wire", key: "w", make: wire },
  { name: "review", title: "Review", key: "r", make: review },
  { name: "search", title: "Search", key: "s", make: search },
  { name: "discover", title: "Discover", key: "d", make: discover },
  { name: "try", title: "Try it", key: "t", make: tryIt },
  { name: "quality", title: "Quality", key: "q", make: quality },
  { name: "errors", title: "Errors", under: "quality", make: errors },
  { name: "history", title: "History", key: "h", make: history },
  { name: "vocabulary", title: "Vocabulary", key: "v", make: vocabulary },
  { name: "code", title: "Code", under: "vocabulary", make: code },
  { name: "split", title: "Split", under: "vocabulary", make: split },
  { name: "suspects", title: "Suspects", under: "vocabulary", make: suspects },
  { name: "edits", title: "Edits", under: "vocabulary", make: edits },
  { name: "rules", title: "Rules", under: "vocabulary", make: rules },
];
