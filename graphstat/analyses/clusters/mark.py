"""Pass 2. Puts each candidate in a group, merges groups while that is safe, and makes clusters of the large ones."""

from collections.abc import Iterator
from functools import cache

from graphstat.analyses.clusters.candidates import find_candidates, is_requested
from graphstat.analyses.clusters.conditions import Condition
from graphstat.analyses.clusters.deadness import find_conditions
from graphstat.analyses.clusters.devices import Device, Placement
from graphstat.analyses.clusters.groups import Group, resource_access, takes_or_gives_resource, write_order
from graphstat.analyses.clusters.merging import Merger
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import dtype_name, text
from graphstat.ops.families import CONSTANTS, IDENTITIES, IFS, SHAPE_READERS, WHILES
from graphstat.ops.ops import constant_of
from graphstat.ops.ports import Operation

_LARGE_CONSTANT = 16384  # elements
_INCREMENTS = ("AssignAddVariableOp", "AssignSubVariableOp")


def mark_for_compilation(flows: Dataflows, prediction: Prediction, min_size: int) -> None:
    flow = prediction.marked_flow = prediction.flow
    devices = list(map(prediction.device_of, range(len(flow.nodes))))
    candidates = find_candidates(flows, prediction, devices)
    if not candidates:
        return
    frames = prediction.frames()
    merger = Merger(flow, frames)
    if merger.loop_conflict is not None:
        conflict = Exclusion(Reason.INTERDEPENDENT_LOOPS, evidence=(flow.nodes[merger.loop_conflict].name,))
        prediction.exclusions |= {flow.nodes[number].name: conflict for number in candidates}
        return
    merger.groups = _first_groups(flow, candidates, devices, find_conditions(flow, frames, merger.steps()))
    _merge_groups(flow, merger)

    group_of = {number: group for group in merger.groups.values() for number in group.members}
    names: dict[Group, str] = {}
    for number in candidates:
        name = flow.nodes[number].name
        group = prediction.group_of[name] = group_of[number]
        if exclusion := _left_out(flow, number, group_of, min_size):
            prediction.exclusions[name] = exclusion
            continue
        if group not in names:
            names[group] = f"cluster_{len(names)}"
        prediction.cluster_of[name] = names[group]


def _first_groups(
    flow: Dataflow, candidates: list[int], devices: list[Device], conditions: list[Condition]
) -> dict[int, Group]:
    """One for each candidate."""

    @cache
    def traits(operation: Operation, device: Device) -> tuple[int, bool, str | None, Placement]:
        node = operation.node
        size = 0 if node.op in CONSTANTS or node.op in IDENTITIES else 1
        is_always_compiled = node.op in IFS or node.op in WHILES or is_requested(flow.graph, node)
        scope = text(node.attrs.get("_XlaInternalScope"))
        return size, is_always_compiled, scope, Placement.of(device, takes_or_gives_resource(operation))

    operations = flow.operations
    groups = {
        number: Group([number], conditions[number], *traits(operations[number], devices[number]))
        for number in candidates
    }
    for number, stage in _pipeline_stages(flow):
        if number in groups:
            groups[number].scope = " & ".join(filter(None, [groups[number].scope, stage]))
    if len({group.placement for group in groups.values()}) > 1:
        for number, group in groups.items():
            placements = {groups[source].placement for source in flow.predecessors[number] if source in groups}
            group.input_placements = frozenset(placements - {group.placement})
    access_of = {operation: resource_access(flow.graph, operation.node) for operation in set(operations)}
    accesses = {number: access for number in candidates if (access := access_of[operations[number]])}
    for number, own_write, earlier_writes in write_order(flow, accesses):
        groups[number].writes = own_write
        groups[number].reads_after = earlier_writes
    return groups


def _pipeline_stages(flow: Dataflow) -> Iterator[tuple[int, str]]:
    """What leads to a Stage runs at the same time as what follows an Unstage, so each is a scope of its own."""
    for number in flow.numbers_of({"Stage", "Unstage"}):
        node = flow.nodes[number]
        walk, side = (walks.ancestors, "before") if node.op == "Stage" else (walks.descendants, "after")
        yield from ((member, f"{side} {node.name}") for member in walk(flow.digraph, [number]))


def _merge_groups(flow: Dataflow, merger: Merger) -> None:
    shape_readers = set(flow.numbers_of(SHAPE_READERS))
    # A step counter or a last NoOp is tied to everything, and joining it early would block better joins.
    counters = {number for number in flow.numbers_of(_INCREMENTS) if _is_counter(flow, number)}
    last_no_ops = {number for number in flow.numbers_of({"NoOp"}) if not flow.successors[number]}

    def is_alone(group: Group, among: set[int]) -> bool:
        return group.members[0] in among and len(group.members) == 1

    if shape_readers:
        merger.sweep(lambda first, second: is_alone(second, shape_readers))
    merger.sweep(lambda first, second: not (is_alone(first, counters) or is_alone(second, last_no_ops)))
    merger.sweep(lambda first, second: True)


def _is_counter(flow: Dataflow, number: int) -> bool:
    """Whether it adds a constant scalar to an integer variable."""
    sources = (flow.nodes[source] for source, _ in flow.data_inputs(number))
    step = next((constant_of(source) for source in sources if source.op in CONSTANTS), None)
    dtype = dtype_name(flow.nodes[number].attrs.get("dtype")) or ""
    return dtype.startswith(("int", "uint")) and step is not None and step.shape == ()


def _left_out(flow: Dataflow, number: int, group_of: dict[int, Group], min_size: int) -> Exclusion | None:
    node, group = flow.nodes[number], group_of[number]
    if group.size < min_size and not group.is_always_compiled:
        return Exclusion(Reason.TOO_SMALL, f"{group.size} of the {min_size} ops that a cluster needs")
    if node.op not in ("Const", "Fill"):
        return None
    consumers = flow.successors[number]
    outside = tuple([flow.nodes[consumer].name for consumer in consumers if group_of.get(consumer) is not group])
    if node.op == "Fill":
        return Exclusion(Reason.FILL, evidence=outside) if len(outside) == len(consumers) else None
    value = constant_of(node) if outside or not consumers else None
    is_large = value is not None and (value.size or 0) > _LARGE_CONSTANT
    return Exclusion(Reason.LARGE_CONSTANT, evidence=outside) if is_large else None
