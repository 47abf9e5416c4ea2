// Every view, by its name in the address. `key` is what follows `g` to go there; a view without one is not in the menu.

import { discover } from "./discover.js";
import { errors } from "./errors.js";
import { history } from "./history.js";
import { quality } from "./quality.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { tryIt } from "./try.js";
import { wire } from "./wire.js";

/** @typedef {{name: string, title: string, key?: string, make: (query: Query) => View}} Listed */

/** @type {[Listed, ...Listed[]]} */
export const VIEWS = [
  { name: "wire", title: "Wire", key: "w", make: wire },
  { name: "review", title: "Review", key: "r", make: review },
  { name: "search", title: "Search", key: "s", make: search },
  { name: "discover", title: "Discover", key: "d", make: discover },
  { name: "try", title: "Try it", key: "t", make: tryIt },
  { name: "quality", title: "Quality", key: "q", make: quality },
  { name: "errors", title: "Errors", make: errors },
  { name: "history", title: "History", key: "h", make: history },
];
