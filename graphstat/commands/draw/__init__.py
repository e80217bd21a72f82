"""Show me: the graph as boxes and arrows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphstat.commands.draw.arrows import Bundle, bundle_edges, thinned
from graphstat.commands.draw.clusters import fold_by_cluster
from graphstat.commands.draw.scopes import Group, fold_at_depth, fold_to_fit
from graphstat.errors import GraphstatError, require_choice
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.endpoints import auxiliary_roles
from graphstat.graph.selection import Part
from graphstat.graph.signatures import behind_calls, past_wrappers
from graphstat.model.shape import Dims
from graphstat.program import Program
from graphstat.registry.families import CONSTANTS, IDENTITIES, INPUTS, V1_CONTROL_FLOW, VARIABLES
from graphstat.shapes.engine import BodyShapes

READABLE_BOXES = 60
MAX_BOXES = 400
"""Graphviz takes a moment for 300 boxes, and over half a minute for 1,000."""
_ARROWS_PER_BOX = 2
_NO_COMPUTATION = CONSTANTS | IDENTITIES | INPUTS | VARIABLES | V1_CONTROL_FLOW | {"ReadVariableOp", "NoOp"}
_NO_COMPUTATION |= {"Assign", "AssignVariableOp", "VarIsInitializedOp", "Fill", "StackV2", "StackPushV2", "StackPopV2"}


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


def answer(
    program: Program,
    by: str | None = None,
    depth: int | None = None,
    every_arrow: bool = False,
    max_boxes: int = MAX_BOXES,
) -> Drawing:
    require_choice("by", by, ("scope", "cluster", "node"))
    if depth is not None and (depth < 1 or by not in (None, "scope")):
        raise GraphstatError("The depth is 1 or more, and goes with --by scope.")
    flow, numbers, notes = _selected(program, unwraps=by != "cluster")
    shapes, cluster_of = program.shapes.body_of(flow.function), program.marks(flow).cluster_of
    selection = program.selection
    is_narrowed = selection.has_tests or selection.upstream_of or selection.downstream_of
    if by == "node" or (by is None and depth is None and is_narrowed and len(numbers) <= 2 * READABLE_BOXES):
        groups = [Group(flow.nodes[number].name, [number]) for number in numbers]
    elif by == "cluster":
        analysis = program.clusters_of(flow)
        clustering, prediction = analysis.with_reasons
        notes = list(dict.fromkeys([*notes, *clustering.notes]))
        cluster_of = clustering.cluster_of
        if prediction and clustering.added_nodes:  # a cloned constant's old edges would join unconnected clusters
            names = {flow.nodes[number].name for number in numbers}
            flow = prediction.flow
            numbers = [number for number, node in enumerate(flow.nodes) if node.name_in_file in names]
        groups = fold_by_cluster(flow, numbers, clustering, analysis.surroundings, READABLE_BOXES)
    elif depth is not None:
        groups = fold_at_depth(flow.nodes, numbers, depth)
    else:
        auxiliary = auxiliary_roles(flow)
        computing = {n for n in numbers if n not in auxiliary and flow.nodes[n].op not in _NO_COMPUTATION}
        groups = fold_to_fit(flow.nodes, numbers, computing, READABLE_BOXES)
    _require_room(len(groups), max_boxes, "boxes")
    bundles = bundle_edges(flow, groups)
    kept = bundles if every_arrow or len(groups) == len(numbers) else thinned(bundles)
    _require_room(len(kept), _ARROWS_PER_BOX * max_boxes, "arrows")
    if left_out := len(bundles) - len(kept):
        notes.append(f"{left_out:,} of {len(bundles):,} arrows are left out to keep it readable. Add --all for them.")
    coloured_by, colours = _colours(flow, cluster_of)
    boxes = tuple(_box(flow, group, colours) for group in groups)
    arrows = tuple(_arrow(*pair, kept[pair], flow, shapes) for pair in sorted(kept))
    return Drawing(boxes, arrows, left_out, coloured_by, tuple(notes))


def _require_room(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphstatError(
            f"{count:,} {what} are too many to lay out. Fold them with --by scope or a smaller --depth, pick some "
            "with --name, --op, --cluster or --upstream-of NODE --hops N, or raise --max-boxes."
        )


def _selected(program: Program, *, unwraps: bool) -> tuple[Dataflow, Sequence[int], list[str]]:
    """A drawing shows one body."""
    flows, selection = program.flows, program.selection
    if selection.upstream_of or selection.downstream_of:
        flow, numbers, notes = flows[program.root.name], program.root.numbers, program.notes
    else:
        flow, notes = program.entry
        is_wrapped = unwraps and selection.function is None and flow.function and not selection.clusters
        if is_wrapped and (inner := past_wrappers(flows, flow)) is not flow:
            flow, notes = inner, [*notes, f"That only calls {inner.name}, which is drawn."]
        numbers = range(len(flow.nodes))
        notes = notes + behind_calls(flows, flow)
    numbers = program.matching(Part(flow.function, flow.nodes, numbers)).numbers
    if not numbers:
        hint = " For a function's nodes add --function; graphstat functions lists them." * bool(flows.graph.functions)
        hint += " For what the model doesn't need, add --view file." * bool(program.view)
        raise GraphstatError(f"There is nothing to draw: no node of {flow.name or 'the main graph'} is selected.{hint}")
    return flow, numbers, list(dict.fromkeys([*notes, *(program.clustering.notes if selection.clusters else ())]))


def _arrow(source: int, target: int, bundle: Bundle, flow: Dataflow, body: BodyShapes) -> Arrow:
    """Beside data, a control edge adds nothing to the order."""
    shapes = {body.value_shape(flow.nodes[number], port) for number, port in bundle.tensors}
    count = len(bundle.tensors or bundle.controls)
    return Arrow(source, target, not bundle.tensors, count, shapes.pop() if len(shapes) == 1 else None)


def _colours(flow: Dataflow, cluster_of: Mapping[str, str]) -> tuple[str | None, list[str | None]]:
    if cluster_of:
        return "cluster", [cluster_of.get(node.name) for node in flow.nodes]
    devices = [node.device or None for node in flow.nodes]
    return "device" if any(devices) else None, devices


def _box(flow: Dataflow, group: Group, colours: list[str | None]) -> Box:
    counts = Counter(flow.nodes[number].op for number in group.members)
    ranked = sorted(counts, key=lambda op: (op in _NO_COMPUTATION, op in _NO_COMPUTATION - VARIABLES, -counts[op], op))
    colour = Counter(colours[number] for number in group.members).most_common(1)[0][0]
    ops = {op: counts[op] for op in ranked}
    return Box(group.title, len(group.members), ops, colour, group.is_obstacle, group.remark)
