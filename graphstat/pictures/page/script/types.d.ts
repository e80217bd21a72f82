// The data that the Python files beside this folder write, and the types that several modules share.

/** What an address names. */
type Kind = "node" | "scope" | "op" | "cluster" | "function" | "finding" | "reason" | "device" | "dtype";
interface Target {
  kind: Kind;
  name: string;
  /** The function that a node or a scope is in. */
  within?: string;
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
  overview: Section;
  cost: Section;
  /** The values of the open sizes, as in " at batch=1". Empty if there are none. */
  atSizes: string;
  findings: { list: Finding[]; total: number; note: string };
  clusters: Clusters;
  boxes: Boxes;
  nodes: Nodes;
}

interface Section {
  facts: [label: string, text: string][];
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
  link?: Target;
  below?: SectionCell;
}

interface Finding {
  severity: string;
  code: string;
  node: string;
  function: string;
  message: string;
  remedy: string;
}

/** Each list has an entry for each row. The numbers from `op` to `dtype`, and in `outputs`, are positions in `texts`. */
interface Nodes {
  name: string[];
  op: number[];
  function: number[];
  device: number[];
  dtype: number[];
  outputs: number[][];
  attrs: number[];
  /** Pairs of a row, or a name that has none, and a port. The port of a control edge is -1. */
  inputs: (number | string)[][];
  /** Only for the model's rows. Null is unknown. */
  amounts: Record<Amount | "optimizer" | "nodes", (number | null)[]>;
  calls: Record<number, string[] | undefined>;
  /** Later rows are only in the graph that is clustered. */
  inModel: number;
  texts: string[];
  attrSets: number[][];
}

interface Clusters {
  list: Cluster[];
  /** For each row: a position in `list`, or -1 and then one in `reasons`. */
  of: number[];
  why: number[];
  reasons: [code: string, label: string, detail: string, advice: string, isUnclustered: boolean][];
  added: Record<number, [pass: string, origin: string] | undefined>;
  notes: string[];
}

interface Cluster {
  name: string;
  size: number;
  scope: string;
  recompilesWith: string;
  varying: [tensor: string, change: string][];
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

/** How a selection was made. A link opens the box that it names, which Back doesn't. */
interface Showing {
  isFromPicture: boolean;
  opens: boolean;
}
