import { get } from "./api.js";
import { empty } from "./dom.js";
import { reader } from "./reader.js";

export function review() {
  const nothing = empty("All caught up", "Stories that need a second look appear here.");
  const load = (limit) => get("review", { limit });
  const view = reader({ title: "Review", load, storyPath: "review/story", nothing, queue: true });
  return { ...view, poll: view.refresh };
}
