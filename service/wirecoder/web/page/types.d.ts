// What the page's modules share. The replies are those of schemas/openapi.json, which a test holds them to.

type Query = Record<string, string>;

/** What `views/index.js` lists. A view is made afresh at each visit, from the query in its address. */
interface View {
  element: Child;
  refresh(): Promise<unknown>;
  /** Called every two seconds. */
  poll?(): Promise<unknown>;
  focus?(): void;
  /** These stories have been held or killed. The elements that named them in `data-story` are gone already. */
  drop?(ids: Set<string>): unknown;
  /** Corrections of these stories have been undone or redone. */
  revised?(ids: string[]): unknown;
}

type Child = Node | string | number | false | null | undefined | Child[];

interface CodeName {
  code: string;
  label: string | null;
}

interface Suggestion extends CodeName {
  instead_of?: string | null;
}

interface Precedent {
  id: string;
  headline: string;
}

interface CardCode extends CodeName {
  by: string;
  confidence: number | null;
  terms: string[];
  precedents: Precedent[];
  provisional?: boolean;
  rule?: string | null;
}

interface CardEdit {
  correction_id: string;
  editor: string | null;
  undone: boolean;
}

interface Card {
  id: string;
  earlier_ids: string[];
  assignment_id: string | null;
  headline: string;
  body: string;
  language: string | null;
  at: string | null;
  published: string | null;
  codes: CardCode[];
  suggested: CardCode[];
  ruled_out: CardCode[];
  abstention: string | null;
  judged: boolean;
  rewritten: boolean;
  edits: CardEdit[];
  hold: "embargoed" | "withheld" | null;
  embargo_until: string | null;
  similarity: number | null;
}

interface Results {
  total: number;
  near: number;
  words: string[];
  stories: Card[];
}

interface Group {
  scheme: string | null;
  terms: string[];
  stories: Card[];
}

interface Mistake {
  kind: "wrong" | "missed";
  story: Card;
}

interface Named {
  story_id: string;
  correction_id: string;
}

interface Remark extends Named {
  editor: string | null;
  at: string;
  undone: boolean;
}

interface HistoryEvent {
  correction: Remark;
  headline: string | null;
  killed: boolean;
  added: string[];
  removed: string[];
  kept: string[];
  kept_off: string[];
  labels: Record<string, string>;
  waiting: boolean;
  redone: boolean;
  place: string;
}

interface Figures {
  right: number;
  wrong: number;
  missed: number;
  precision: number | null;
  recall: number | null;
}

interface Trend {
  stories: number;
  total: Figures;
  audit_stories: number;
  audit: Figures;
  audit_intervals: Record<string, [number, number] | null>;
  audit_response: { answered: number; marked: number };
  step_seconds: number;
  steps: { start: string; figures: Figures }[];
  schemes: Record<string, Figures>;
  codes: Record<string, Figures>;
  labels: Record<string, string>;
}
