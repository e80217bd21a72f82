// The data that the Python files beside this folder write, and the types that several modules share.

/** What an address names. */
type Kind =
  | "node"
  | "scope"
  | "op"
  | "cluster"
  | "function"
  | "finding"
  | "target"
  | "blocker"
  | "island"
  | "reason"
  | "device"
  | "dtype";
interface Target {
  kind: Kind;
  name: string;
  /** The function that a node or a scope is in. */
  within?: string;
  /** Which of those with this name, from 0. */
  nth?: number;
}

interface Chosen {
  target: Target | null;
  /** The nodes that it stands for. */
  rows: number[];
  /** The box that it is, or that it is in. -1 if it is no one box. */
  box: number;
}

type Amount = "flops" | "parameters" | "constants" | "memory";
type Category = "cluster" | "device" | "dtype";
type Content = Node | string | null | false | Content[];

interface PageData {
  overview: Section & { file: Fact[] };
  cost: Section;
  sizes: Sizes;
  /** What the format has its parameters in. */
  weightsTitle: string;
  findings: Verdict;
  targets: { list: Verdict[]; notes: string[] };
  blockers: { list: NodeSet[]; notes: string[] };
  islands: NodeSet[];
  clusters: Clusters;
  boxes: Boxes;
  nodes: Nodes;
}

/** At other sizes, the text is `before`, the formula's value with those sizes, and `after`. */
type Fact = [
  label: string,
  text: string,
  figure?: { formula: number; before: string; after: string; isBytes: boolean },
];

/** A sum of products. */
type Formula = [coefficient: string, ...factors: Factor[]][];
type Factor = string | [name: "//" | "min" | "max", ...operands: Formula[]];
type SizeValues = Map<string, bigint>;

/** A formula is known by its position in `formulas`. */
interface Sizes {
  list: { name: string; value: number; source: string; of: string }[];
  formulas: Formula[];
  /** The formula for the FLOPs, as people read it. Empty where it would say nothing new. */
  flops: string;
  requirements: [size: number, other: number, mayBeLess: boolean][];
  /** For the rows that vary: a formula, or null if it is unknown at other sizes. Null if the model has no formulas. */
  ofRows: Record<"flops" | "memory", Record<number, number | null>> | null;
}

/** `unknown` counts nodes. */
interface Sum {
  known: number;
  unknown: number;
  optimizer: number;
}

interface NodeSet {
  name: string;
  rows: number[];
  facts: [label: string, text: string][];
}

/** What `check` says of the file, or for one target. */
interface Verdict {
  name: string;
  passes: boolean | null;
  counts: string;
  list: Finding[];
  total: number;
  /** Those that no finding has as its own. */
  remedies: string[];
  notes: string[];
}

interface Section {
  facts: Fact[];
  tables: SectionTable[];
  notes: string[];
}

interface SectionTable {
  title: string;
  columns: { title: string; isNumeric: boolean }[];
  rows: SectionCell[][];
  remainder: string;
}

interface SectionCell {
  text: string;
  value?: number | null;
  /** The node that it names. */
  row?: number | null;
  isOp?: boolean;
  below?: SectionCell;
}

interface Finding {
  severity: string;
  code: string;
  node: string;
  function: string;
  message: string;
  remedy: string;
  details: string[];
  row: number | null;
  /** Findings that one change cures have the same. */
  cause: number;
}

/** What a function is to the node that runs it. One that is applied to scalars takes none of the node's inputs. */
type Role = "call" | "condition" | "body" | "applied";

/** Each list has an entry for each row. The numbers from `op` to `origin`, and in `outputs`, are positions in `texts`. */
interface Nodes {
  name: string[];
  op: number[];
  function: number[];
  device: number[];
  dtype: number[];
  /** The function that the file has it in. */
  origin: number[];
  outputs: number[][];
  attrs: number[];
  /** Pairs of a row, or a name that has none, and a port. The port of a control edge is -1. */
  inputs: (number | string)[][];
  /** Null is unknown. */
  amounts: Record<Amount | "optimizer" | "nodes", (number | null)[]>;
  calls: Record<number, [name: string, role: Role, firstInput: number][] | undefined>;
  bodies: [name: string, args: (number | null)[], results: (number | null)[]][];
  /** The rows that only the clustered graph has. Without a pass, the optimizer made it. */
  made: Record<number, [source: number | null, pass: string | null] | undefined>;
  /** The rows that only the file has, each with the text that says what became of it. */
  gone: Record<number, [text: number, successor: number | null] | undefined>;
  hasAllGone: boolean;
  texts: string[];
  attrSets: number[][];
}

interface Clusters {
  list: Cluster[];
  /** For each row: a position in `list`, or -1 and then one in `reasons`. */
  of: number[];
  why: number[];
  reasons: [code: string, label: string, detail: string, advice: string, isUnclustered: boolean][];
  noun: "cluster" | "fusion";
  counts: string;
  fusions: SectionTable | null;
  notes: string[];
}

interface Cluster {
  name: string;
  size: number;
  scope: string;
  recompilesWith: string;
  varying: [row: number | null, tensor: string, change: string][];
  border: [row: number, reason: number][];
}

/** A box comes before its parts. Its nodes are the rows from `start` up to `end`. */
interface Boxes {
  parent: number[];
  start: number[];
  end: number[];
  groups: Record<number, Group | undefined>;
  weights: Record<number, string | undefined>;
  layouts: Layout[];
  width: number;
}

/** A box that opens. One without a `path` is a node that calls functions, or the whole model. */
interface Group {
  label?: string;
  path?: string;
  scope?: string;
  ops?: string;
  repeats?: number;
  isBody?: boolean;
  layout: number;
  arrows: [text: string, isControl: number][];
  leftOut: number;
}

interface Layout {
  ranks: number[];
  places: number[];
  arrows: [source: number, target: number, passes: number[]][];
}

interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Column<Row> {
  title: string;
  cell: (row: Row) => Content;
  key: (row: Row) => string | number | null;
  isNumeric?: boolean;
}

/** Selects a box of the picture. `toggles` is a box to open or close, or -1. */
type Select = (target: Target | null, options: { replaces?: boolean; toggles?: number }) => void;

/** The picture, as an entry of the history keeps it. */
interface Snapshot {
  open: number[];
  view: { x: number; y: number; scale: number };
}
