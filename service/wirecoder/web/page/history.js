import { get, gone, onlyLatest, post } from "./api.js";
import { count, empty, field, fill, form, h, notify, time } from "./dom.js";

const LIMIT = 200;

function changes({ codes, shown, add = [], remove = [] }) {
  if (codes) {
    add = codes.filter((code) => !shown?.includes(code));
    remove = (shown ?? []).filter((code) => !codes.includes(code));
  }
  const chip = (sign, kind) => (code) => h("span", { class: `chip ${kind}` }, `${sign} ${code}`);
  const chips = [...add.map(chip("+", "given")), ...remove.map(chip("−", "taken"))];
  return h("span", { class: "chips" }, chips.length ? chips : h("i", {}, "Confirmed"));
}

export function history() {
  const [editor, since] = [h("input", { placeholder: "Anyone" }), h("input", { type: "datetime-local" })];
  const undoAll = h("button", { type: "button", title: "Give an editor and a time first", onclick: undoAsked }, "Undo all of these");
  const content = h("div");
  const latest = onlyLatest();
  let headlined = [];
  const asked = () => ({ editor: editor.value.trim(), since: since.value && new Date(since.value).toISOString() });

  async function undo(which) {
    notify(`Undid ${count((await post("undo", which)).undone, "correction")}.`);
    await refresh();
  }

  function undoAsked() {
    const which = asked();
    if (confirm(`Undo every correction by ${which.editor} since ${new Date(which.since).toLocaleString()}?`)) undo(which);
  }

  function row({ correction, headline, killed }) {
    const { correction_id, story_id, undone } = correction;
    const href = `#search?${new URLSearchParams({ like: story_id, open: story_id })}`;
    return h("li", { class: undone && "undone" },
      h("span", { class: "soft" }, time(correction.at), h("br"), correction.editor ?? "No name"),
      h("div", {}, headline ? h("a", { href }, headline) : `${story_id}${killed ? " (killed)" : ""}`, changes(correction)),
      undone ? h("span", { class: "soft" }, "Undone") : h("button", { onclick: () => undo({ correction_id, story_id }) }, "Undo"));
  }

  async function refresh() {
    undoAll.disabled = !(asked().editor && asked().since);
    const events = await latest(get("history", { ...asked(), limit: LIMIT }));
    headlined = events.filter((event) => event.headline).map((event) => event.correction.story_id);
    fill(content,
      events.length ? h("ol", { class: "events" }, events.map(row)) : empty("No corrections", "What editors confirm and correct is listed here."),
      events.length === LIMIT && h("p", { class: "soft" }, `These are the newest ${LIMIT}.`));
  }

  /** Redraws only to hide a story: a new row would move the Undo buttons under the editor's hand. */
  const poll = async () => (await gone(headlined)).length && refresh();

  const tools = form({ class: "tools", oninput: refresh }, refresh, field("Editor", editor), field("Since", since), undoAll);
  return { element: h("div", { class: "page" }, h("h1", {}, "History"), tools, content), refresh, poll, undone: refresh };
}
