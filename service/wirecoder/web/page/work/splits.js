// The one owner of the splits in progress. Like a story's draft, one lasts through other views and a reload, and holds
// none of any story's text: the proposal is made again, and the keeper's choices are laid over it.

/** @typedef {CodeName & {words: string, isNew?: boolean}} DraftPart */

/**
 * @typedef {object} SplitDraft
 * @property {CodeName} name
 * @property {DraftPart[]} parts Without the code itself.
 * @property {boolean} isKept Whether the code stays, for the stories that fit no part.
 * @property {boolean} isProposed
 * @property {[string, [revision: string, codes: string[]]][]} choices By story id, where they differ from the proposal.
 * @property {Proposal["more"]} [before] Where this batch of a large code starts.
 * @property {string} [again] The id of an undone split to start from.
 * @property {Query} [place] The filters and the page that the keeper had reached.
 */

/** @type {Map<string, SplitDraft>} */
const splits = new Map(JSON.parse(sessionStorage.getItem("splits") ?? "[]"));

const store = () => sessionStorage.setItem("splits", JSON.stringify([...splits]));

export const splitsInProgress = () => [...splits.values()];

/** @param {CodeName} name @returns {SplitDraft} */
export const splitOf = ({ code, label }) =>
  splits.get(code) ?? { name: { code, label }, parts: [], isKept: true, isProposed: false, choices: [] };

/** @param {SplitDraft} draft */
export function keepSplit(draft) {
  if (draft.parts.length) splits.set(draft.name.code, draft);
  else splits.delete(draft.name.code);
  store();
}

/** @param {SplitDraft} draft */
export const dropSplit = (draft) => keepSplit({ ...draft, parts: [] });

/** What to ask a proposal for. @param {SplitDraft} draft */
export function ideaOf({ name, parts, isKept, before, again }) {
  const described = parts.map(({ code, label, words }) => ({
    code,
    label,
    words: words.split(/[,;\n、，]/).flatMap((word) => word.trim() || []),
  }));
  return { code: name.code, parts: isKept ? [...described, { code: name.code }] : described, before, again };
}

/** A proposal with the keeper's choices. One made of a story that has since changed is set aside, and marked. */
export class Sharing {
  /** @type {SplitDraft["choices"][]} The choices as they were before each change. */
  #past = [];

  /** @param {SplitDraft} draft @param {Proposal} proposal @param {Proposal} [earlier] The last that the keeper saw. */
  constructor(draft, proposal, earlier) {
    this.draft = draft;
    this.proposal = proposal;
    this.choices = new Map(draft.choices);
    const parts = new Set(proposal.parts.map(({ code }) => code));
    const seen = new Map(earlier?.stories.map((story) => [story.id, story]));
    /** The ids of the stories that need another look. */
    this.changed = new Set();
    for (const { id, revision, codes } of proposal.stories) {
      const [choice, last] = [this.choices.get(id), seen.get(id)];
      if (choice ? choice[0] !== revision : earlier && last?.revision !== revision) this.changed.add(id);
      if (this.changed.has(id) || choice?.[1].some((code) => !parts.has(code))) this.choices.delete(id);
      // What the keeper has seen and let stand must not shift with the new proposal.
      else if (!choice && last && !isSame(last.codes, codes)) this.choices.set(id, [revision, last.codes]);
    }
    this.#keep();
  }

  /** @param {ProposedStory} story */
  codes(story) {
    return this.choices.get(story.id)?.[1] ?? story.codes;
  }

  /** @param {ProposedStory[]} stories @param {string[]} codes */
  give(stories, codes) {
    this.#past = [...this.#past.slice(-50), this.draft.choices];
    for (const { id, revision, codes: proposed } of stories) {
      if (isSame(codes, proposed)) this.choices.delete(id);
      else this.choices.set(id, [revision, codes]);
    }
    this.#keep();
  }

  takeBack() {
    this.choices = new Map(this.#past.pop() ?? this.choices);
    this.#keep();
  }

  get request() {
    const { code, revision, parts, stories } = this.proposal;
    const reviewed = stories.map((story) => ({ id: story.id, revision: story.revision, codes: this.codes(story) }));
    return { code, revision, parts, stories: reviewed };
  }

  #keep() {
    this.draft.choices = [...this.choices];
    keepSplit(this.draft);
  }
}

/** @param {string[]} some @param {string[]} others */
const isSame = (some, others) => some.length === others.length && some.every((code) => others.includes(code));

addEventListener("beforeunload", (event) => splits.size && event.preventDefault());
