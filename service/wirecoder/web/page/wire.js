import { get } from "./api.js";
import { empty } from "./dom.js";
import { reader } from "./reader.js";

export function wire() {
  const nothing = empty("Nothing on the wire yet", "Stories appear here as they are coded.");
  const view = reader({ title: "Wire", load: (limit) => get("wire", { limit }), nothing });
  return { ...view, poll: view.refresh };
}
