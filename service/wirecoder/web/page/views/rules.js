import { keeperPage } from "../keeper/frame.js";
import { ruleList } from "../keeper/records.js";
import { atMostEvery, get } from "../kit/api.js";
import { empty, fill, h, onChange } from "../kit/dom.js";
import { time } from "../kit/format.js";

const ADVICE = "The editorial rules in force. They are changed with the command “wirecoder rules FILE”.";

/** @returns {View} */
export function rules() {
  const content = h("div", { class: "codes", tabindex: "-1" });
  const draw = onChange((/** @type {RulesInForce} */ { version, loaded, file, text, rules }) => {
    if (!rules.length) return fill(content, empty("No rules", "Codes come from the model and from editors alone."));
    fill(
      content,
      h("p", {}, `Version ${version}, loaded `, time(loaded), file && ` from ${file}`, "."),
      ruleList(rules),
      h("details", {}, h("summary", {}, "As they were written"), h("pre", {}, text)),
    );
  });
  const refresh = async () => draw(await get("rules"));
  return {
    element: keeperPage("rules", "Rules", ADVICE, content),
    refresh,
    poll: atMostEvery(refresh),
    revised: refresh,
  };
}
