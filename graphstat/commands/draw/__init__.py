"""Show me: the graph as boxes and arrows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graphstat.analyses.boxes.arrows import Bundle, bundle_edges, carried_shapes, thinned
from graphstat.analyses.boxes.labels import ranked_ops, weight_shapes
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.draw.clusters import group_by_cluster
from graphstat.commands.draw.scopes import Group, group_at_depth, group_to_fit
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import GraphstatError, require_choice
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.selection import Part
from graphstat.graph.signatures import behind_calls, past_wrappers
from graphstat.ir.shape import Dims, Formulas
from graphstat.ir.sizes import to_dims
from graphstat.program import Program

READABLE_BOXES = 60
_DEFAULT_BOXES = 40
MAX_BOXES = 400
"""Graphviz takes a moment for 300 boxes, and over half a minute for 1,000."""
_ARROWS_PER_BOX = 2


@dataclass(frozen=True, slots=True)
class Box:
    title: str
    nodes: int
    ops: Mapping[str, int]
    """Those that say most about it come first."""
    colour: str | None
    """The cluster or the device of most of its nodes."""
    is_obstacle: bool = False
    """It is unclustered, and lies on a path from one cluster to another."""
    remark: str = ""
    repeats: int = 1
    """How many like blocks it stands for."""
    op: str | None = None
    """If it is one op, with the constants and variables that it uses."""
    weights: tuple[Dims, ...] = ()
    """The shapes of that op's weights."""
    frames: tuple[str, ...] = ()
    """The open scopes that it is in, the outermost first."""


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
    shapes: tuple[Dims, ...] = ()
    """Each shape among them."""
    dims: tuple[Formulas, ...] = ()
    """The same, with a formula for each size that is open."""


@dataclass(frozen=True, slots=True)
class Drawing(Diagnosed):
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]
    arrows_left_out: int
    coloured_by: str | None
    """`cluster` or `device`."""
    diagnostics: tuple[Diagnostic, ...]


def answer(program: Program, by: str | None, depth: int | None, every_arrow: bool, max_boxes: int) -> Drawing:
    require_choice("by", by, ("scope", "cluster", "node"))
    if depth is not None and (depth < 1 or by not in (None, "scope")):
        raise GraphstatError("The depth is 1 or more, and goes with --by scope.")
    flow, numbers, diagnostics = _selected(program, unwraps=by != "cluster")
    shapes, cluster_of = program.shapes_with_model_names.body_of(flow.function), program.marks(flow).cluster_of
    selection = program.selection
    is_narrowed = selection.has_tests or selection.upstream_of or selection.downstream_of
    attachments = None
    if by == "node" or (by is None and depth is None and is_narrowed and len(numbers) <= 2 * READABLE_BOXES):
        groups = [Group(flow.nodes[number].name, [number], is_one_op=True) for number in numbers]
    elif by == "cluster":
        analysis = program.clusters_of(flow)
        clustering, prediction = analysis.with_reasons
        diagnostics = list(dict.fromkeys([*diagnostics, *clustering.diagnostics]))
        cluster_of = clustering.cluster_of
        if prediction and clustering.added_nodes:  # a cloned constant's old edges would join unconnected clusters
            names = {flow.nodes[number].name for number in numbers}
            flow = prediction.flow
            numbers = [number for number, node in enumerate(flow.nodes) if node.name_before_clustering in names]
        groups = group_by_cluster(flow, numbers, clustering, analysis.surroundings, READABLE_BOXES)
    else:
        root, attachments = program.hierarchy(flow, numbers)
        if root is None or depth is not None:
            groups = group_at_depth(flow.nodes, program.scopes(flow), attachments, depth or 1)
        else:
            groups = group_to_fit(root, _DEFAULT_BOXES)
        diagnostics += [diagnostic("no-saver", attachments.savers)] if attachments.savers else []
    _require_room(len(groups), max_boxes, "boxes")
    bundles = bundle_edges(flow, [group.members for group in groups], attachments)
    kept = bundles if every_arrow or len(groups) == len(numbers) else thinned(bundles)
    _require_room(len(kept), _ARROWS_PER_BOX * max_boxes, "arrows")
    if left_out := len(bundles) - len(kept):
        diagnostics.append(diagnostic("thinned", left_out, len(bundles)))
    coloured_by, colours = _colours(flow, cluster_of)
    boxes = tuple(_box(flow, group, colours, shapes) for group in groups)
    arrows = tuple(_arrow(*pair, kept[pair], flow, shapes) for pair in sorted(kept))
    return Drawing(boxes, arrows, left_out, coloured_by, tuple(diagnostics))


def _require_room(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GraphstatError(
            f"{count:,} {what} are too many to lay out. Fold them with --by scope or a smaller --depth, pick some "
            "with --name, --op, --cluster or --upstream-of NODE --hops N, or raise --max-boxes."
        )


def _selected(program: Program, *, unwraps: bool) -> tuple[Dataflow, Sequence[int], list[Diagnostic]]:
    """A drawing shows one body."""
    flows, selection = program.flows, program.selection
    if selection.upstream_of or selection.downstream_of:
        flow, numbers, diagnostics = flows[program.root.name], program.root.numbers, list(program.diagnostics)
    else:
        flow, diagnostics = program.entry
        is_wrapped = unwraps and selection.function is None and flow.function and not selection.clusters
        if is_wrapped and (inner := past_wrappers(flows, flow)) is not flow:
            flow, diagnostics = inner, [*diagnostics, diagnostic("wrapper", inner.name)]
        numbers = range(len(flow.nodes))
        diagnostics = diagnostics + behind_calls(flows, flow)
    numbers = program.matching(Part(flow.function, flow.nodes, numbers)).numbers
    if not numbers:
        hint = ""
        if flows.graph.functions:
            hint += " For a function's nodes add --function; graphstat functions lists them."
        if program.view:
            hint += " For what the model doesn't need, add --view file."
        raise GraphstatError(f"There is nothing to draw: no node of {flow.name or 'the main graph'} is selected.{hint}")
    about_clusters = program.clustering.diagnostics if selection.clusters else ()
    return flow, numbers, list(dict.fromkeys([*diagnostics, *about_clusters]))


def _arrow(source: int, target: int, bundle: Bundle, flow: Dataflow, body: BodyShapes) -> Arrow:
    """Beside data, a control edge adds nothing to the order."""
    dims = carried_shapes(flow, bundle, body)
    shapes = tuple(dict.fromkeys(map(to_dims, dims)))
    count = len(bundle.tensors or bundle.controls)
    return Arrow(source, target, not bundle.tensors, count, shapes[0] if len(shapes) == 1 else None, shapes, dims)


def _colours(flow: Dataflow, cluster_of: Mapping[str, str]) -> tuple[str | None, list[str | None]]:
    if cluster_of:
        return "cluster", [cluster_of.get(node.name) for node in flow.nodes]
    devices = [node.device or None for node in flow.nodes]
    return "device" if any(devices) else None, devices


def _box(flow: Dataflow, group: Group, colours: list[str | None], body: BodyShapes) -> Box:
    colour = Counter(colours[number] for number in group.members).most_common(1)[0][0]
    ops = ranked_ops([flow.nodes[number] for number in group.members])
    first, *attached = group.members
    op, weights = (flow.nodes[first].op, weight_shapes(flow, attached, body)) if group.is_one_op else (None, ())
    box = Box(group.title, len(group.members), ops, colour, group.is_obstacle, group.remark, group.repeats)
    return replace(box, op=op, weights=weights, frames=group.frames)
