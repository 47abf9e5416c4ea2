// The replies that the keeper's views use. A test holds them to the service's, as it does those of `types.d.ts`.

interface Remark {
  keeper?: "split" | "verdict";
}

interface CodeRow extends CodeName {
  scheme: string;
  parents: string[];
  state: "in_use" | "retired" | "blocked";
  successor: string | null;
  stories: number;
  quality: Figures;
}

interface CodingError {
  story_id: string;
  headline: string;
  kind: "wrong" | "missed";
  at: string;
}

interface CodePage {
  summary: CodeRow;
  revision: string;
  synonyms: string[];
  aliases: string[];
  matches: CodeRow[];
  ancestors: CodeRow[];
  children: CodeRow[];
  predecessors: CodeRow[];
  successors: CodeRow[];
  rules: ShownRule[];
  newest: string | null;
  weeks: number[];
  typical: Precedent[];
  errors: CodingError[];
}

interface NamedCode extends CodeName {
  current: string | null;
}

interface Edit {
  id: string;
  turn: number;
  kind: "rename" | "merge" | "retire" | "split" | "undo";
  editor: string | null;
  at: string;
  code: NamedCode;
  into: NamedCode[];
  new_label: string | null;
  stories: number;
  undoes_kind: Edit["kind"] | null;
  undone: boolean;
  obstacle: string | null;
}

interface ShownRule {
  name: string;
  sentence: string;
  codes: NamedCode[];
}

interface RulesInForce {
  version: number;
  loaded: string | null;
  file: string | null;
  text: string;
  rules: ShownRule[];
}

interface SuspectCard extends CodeName {
  story_id: string;
  headline: string;
  kind: "wrong" | "missing";
  confidence: number;
  precedents: Precedent[];
}

interface SuspectQueue {
  state: "ready" | "working" | "failed";
  failure: string | null;
  made: string | null;
  suspects: SuspectCard[];
}

interface ProposedStory {
  id: string;
  revision: string;
  codes: string[];
  headline: string;
  ground: "example" | "words" | "likeness";
}

interface Proposal {
  code: string;
  revision: string;
  parts: CodeName[];
  stories: ProposedStory[];
  more: [number, string] | null;
}
