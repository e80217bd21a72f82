"""Show me: the graph as boxes and arrows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from graphstat.analysis.clusters import DEFAULT_OPTIONS, ClusterOptions, study_if_sound
from graphstat.analysis.endpoints import find_chores
from graphstat.analysis.groups import require_choice
from graphstat.analysis.selection import EVERYTHING, Selection, node_test, root_part
from graphstat.dataflow import Dataflow, Dataflows, Output
from graphstat.drawing.arrows import Bundle, bundle_edges, thinned
from graphstat.drawing.clusters import fold_by_cluster
from graphstat.drawing.scopes import Fold, fold_at_depth, fold_to_fit
from graphstat.entry import behind_calls, focus, past_wrappers
from graphstat.errors import GraphstatError
from graphstat.model.graph import Graph
from graphstat.model.shape import Dims
from graphstat.registry.families import CONSTANTS, IDENTITIES, INPUTS, V1_CONTROL_FLOW, VARIABLES
from graphstat.shapes.infer import Inference
from graphstat.xla.recorded import recorded_cluster_of

READABLE_BOXES = 60
MAX_BOXES = 400
"""Graphviz takes a moment for 300 boxes, and over half a minute for 1,000."""
_ARROWS_PER_BOX = 2
_PLUMBING = CONSTANTS | IDENTITIES | INPUTS | VARIABLES | V1_CONTROL_FLOW | {"ReadVariableOp", "NoOp"}
_PLUMBING |= {"Assign", "AssignVariableOp", "VarIsInitializedOp", "Fill", "StackV2", "StackPushV2", "StackPopV2"}


@dataclass(frozen=True, slots=True)
class Box:
    title: str
    nodes: int
    ops: Mapping[str, int]
    """Those that compute come first, the commonest first."""
    colour: str | None
    """The cluster or the device of most of its nodes."""
    is_obstacle: bool = False
    """It is unclustered, and lies on a path from one cluster to another."""
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Arrow:
    source: int
    """A position in `boxes`, as is `target`."""
    target: int
    is_control: bool
    count: int
    """Of tensors, or of control edges."""
    shape: Dims
    """The shape that all its tensors have."""


@dataclass(frozen=True, slots=True)
class Drawing:
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    arrows_left_out: int
    coloured_by: str | None
    """`cluster` or `device`."""
    notes: tuple[str, ...]


def draw(
    graph: Graph,
    selection: Selection = EVERYTHING,
    *,
    by: str | None = None,
    depth: int | None = None,
    every_arrow: bool = False,
    max_boxes: int = MAX_BOXES,
    cluster_options: ClusterOptions = DEFAULT_OPTIONS,
) -> Drawing:
    """`by` is `scope`, `cluster` or `node`. By default, a small selection is drawn by node and all else by scope."""
    require_choice("by", by, ("scope", "cluster", "node"))
    if depth is not None and (depth < 1 or by not in (None, "scope")):
        raise GraphstatError("The depth is 1 or more, and goes with --by scope.")
    flows = Dataflows(graph)
    flow, numbers, notes = _selected(flows, selection, unwraps=by != "cluster")
    is_narrowed = selection.has_tests or selection.upstream_of or selection.downstream_of
    own, cluster_of, origins = flow, recorded_cluster_of(flow), dict[str, str]()
    if by == "node" or (by is None and depth is None and is_narrowed and len(numbers) <= 2 * READABLE_BOXES):
        folds = [Fold(flow.nodes[number].name, [number]) for number in numbers]
    elif by == "cluster":
        clustering, studied = study_if_sound(flows, flow, cluster_options)
        notes += [note for note in clustering.notes if note not in notes]
        cluster_of, origins = clustering.cluster_of, {node.name: node.origin for node in clustering.added_nodes}
        if studied and origins:  # a cloned constant's old edges would join clusters that have none between them
            names = {flow.nodes[number].name for number in numbers}
            flow = studied.work.to_dataflow()
            numbers = [n for n, node in enumerate(flow.nodes) if origins.get(node.name, node.name) in names]
        folds = fold_by_cluster(flow, numbers, clustering, READABLE_BOXES)
    elif depth is not None:
        folds = fold_at_depth(flow.nodes, numbers, depth)
    else:
        chores = find_chores(flow)
        weights = {n: 1 for n in numbers if n not in chores and flow.nodes[n].op not in _PLUMBING}
        folds = fold_to_fit(flow.nodes, numbers, weights, READABLE_BOXES)
    _require_room(len(folds), max_boxes, "boxes")
    bundles = bundle_edges(flow, folds)
    edges = bundles if every_arrow or len(folds) == len(numbers) else thinned(bundles)
    _require_room(len(edges), _ARROWS_PER_BOX * max_boxes, "arrows")
    if left_out := len(bundles) - len(edges):
        notes.append(f"{left_out:,} of {len(bundles):,} arrows are left out to keep it readable. Add --all for them.")
    body = Inference(flows).body_of(own.function)

    def shape_of(output: Output) -> Dims:
        name = flow.nodes[output[0]].name
        return body.carried_by(origins.get(name, name), output[1])

    coloured_by, colours = _colours(flow, cluster_of)
    boxes = tuple(_box(flow, fold, colours) for fold in folds)
    arrows = tuple(_arrow(*pair, edges[pair], shape_of) for pair in sorted(edges))
    return Drawing(boxes, arrows, left_out, coloured_by, tuple(notes))


def _require_room(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphstatError(
            f"{count:,} {what} are too many to lay out. Fold them with --by scope or a smaller --depth, pick some "
            "with --name, --op, --cluster or --upstream-of NODE --hops N, or raise --max-boxes."
        )


def _selected(flows: Dataflows, selection: Selection, *, unwraps: bool) -> tuple[Dataflow, Sequence[int], list[str]]:
    """A drawing shows one body."""
    if selection.upstream_of or selection.downstream_of:
        root = root_part(flows, selection)
        flow, numbers, notes = flows[root.name], root.numbers, list[str]()
    else:
        flow, notes = focus(flows, selection.function, selection.signature)
        is_wrapped = unwraps and selection.function is None and flow.function and not selection.clusters
        if is_wrapped and (inner := past_wrappers(flows, flow)) is not flow:
            flow, notes = inner, [*notes, f"That only calls {inner.name}, which is drawn."]
        numbers = range(len(flow.nodes))
        notes += behind_calls(flow)
    is_selected = node_test(flows, selection, notes)
    if not (numbers := [number for number in numbers if is_selected(flow.name, flow.nodes[number])]):
        hint = (
            " For a function's nodes add --function; graphstat functions lists them." if flows.graph.functions else ""
        )
        raise GraphstatError(f"There is nothing to draw: no node of {flow.name or 'the main graph'} is selected.{hint}")
    return flow, numbers, notes


def _arrow(source: int, target: int, bundle: Bundle, shape_of: Callable[[Output], Dims]) -> Arrow:
    """Beside data, a control edge adds nothing to the order."""
    shapes = set(map(shape_of, bundle.tensors))
    count = len(bundle.tensors or bundle.controls)
    return Arrow(source, target, not bundle.tensors, count, shapes.pop() if len(shapes) == 1 else None)


def _colours(flow: Dataflow, cluster_of: Mapping[str, str]) -> tuple[str | None, list[str | None]]:
    if cluster_of:
        return "cluster", [cluster_of.get(node.name) for node in flow.nodes]
    devices = [node.device or None for node in flow.nodes]
    return "device" if any(devices) else None, devices


def _box(flow: Dataflow, fold: Fold, colours: list[str | None]) -> Box:
    counts = Counter(flow.nodes[number].op for number in fold.members)
    ranked = sorted(counts, key=lambda op: (op in _PLUMBING, op in _PLUMBING - VARIABLES, -counts[op], op))
    colour = Counter(colours[number] for number in fold.members).most_common(1)[0][0]
    return Box(
        fold.title, sum(counts.values()), {op: counts[op] for op in ranked}, colour, fold.is_obstacle, fold.remark
    )
