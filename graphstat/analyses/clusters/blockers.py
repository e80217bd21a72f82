"""What keeps a model in pieces: the sets of nodes that XLA can't take, and that a person would remove together."""

from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphstat.analyses.clusters.groups import takes_or_gives_resource
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, in_order
from graphstat.graph.frames import Frame, find_frames
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node
from graphstat.ops.families import CONSTANTS, ENTERS, EXITS, IDENTITIES, MERGES, SWITCHES

# The nodes of a loop or a conditional, and the lists that a loop reads and writes.
_OF_CONTROL_FLOW = {Reason.CONTROL_FLOW, Reason.LOOP_PIVOT, Reason.VARIANT, Reason.STACK_OR_ARRAY}
_OF_AN_OP = {
    *(Reason.UNKNOWN_OP, Reason.NO_KERNEL, Reason.UNSUPPORTED_TYPE, Reason.REF_VARIABLE, Reason.UNCOMPILABLE_FUNCTION),
    *(Reason.OPTED_OUT, Reason.ON_CPU, Reason.UNSUPPORTED_DEVICE, Reason.STATEFUL_RANDOM, Reason.ASSERTION),
    *(Reason.EXCLUDED, Reason.MUST_BE_CONSTANT),
}
_STEPS = MERGES | {"NoOp"}


class Blocker(NamedTuple):
    numbers: tuple[int, ...]
    """In the graph as it was marked."""
    ops: tuple[str, ...]
    exclusion: Exclusion
    """That of the node that best stands for it."""


def find_blockers(prediction: Prediction) -> list[Blocker]:
    flow = prediction.marked_flow
    exclusions = {
        number: own for number, node in enumerate(flow.nodes) if (own := prediction.exclusions.get(node.name))
    }
    of_ops = {number for number, own in exclusions.items() if own.reason in _OF_AN_OP}
    of_control_flow = {number for number, own in exclusions.items() if own.reason in _OF_CONTROL_FLOW}
    ties = [*_data_edges(flow, of_ops), *_data_edges(flow, of_control_flow)]
    ties += _control_flow_ties(flow, of_control_flow)
    parts = walks.components(walks.digraph(sorted(of_ops | of_control_flow), ties))
    members = (sorted(number for number in part if isinstance(number, int)) for part in parts)
    blockers = (_blocker(flow, numbers, exclusions) for numbers in members if numbers)
    return [blocker for blocker in blockers if blocker.ops]


def _data_edges(flow: Dataflow, among: set[int]) -> Iterator[tuple[Hashable, Hashable]]:
    """Nodes that only share a table or an empty list don't go together. It goes with the first."""
    for number in among:
        consumers = [consumer for consumer, _ in flow.consumers[number] if consumer in among]
        is_source = all(flow.nodes[source].kind in CONSTANTS for source, _ in flow.data_inputs(number))
        yield from ((number, consumer) for consumer in (consumers[:1] if is_source else consumers))


def _control_flow_ties(flow: Dataflow, among: set[int]) -> Iterator[tuple[Hashable, Hashable]]:
    """A loop's nodes go together by their frame, and a conditional's by its predicate."""
    frames = find_frames(flow)
    yield from ((frame.outermost, number) for number, frame in frames.items() if number in among)
    open_switches: dict[int, tuple[int, ...]] = {}
    for number in range(len(flow.nodes)) if flow.kinds & SWITCHES else ():
        around = max((open_switches[own] for own in flow.forward_predecessors[number]), key=len, default=())
        kind = flow.nodes[number].kind if number in among and number not in frames else None
        if kind in SWITCHES:
            yield _predicate(flow, number), number
            around = (
                around if around and _predicate(flow, around[-1]) == _predicate(flow, number) else (*around, number)
            )
        elif kind in MERGES and around:
            yield around[-1], number
            around = around[:-1]
        elif around and flow.nodes[number].kind == "Assert" and "/AssertGuard/" in flow.nodes[number].name:
            yield around[-1], number  # tf.debugging puts it in a conditional of its own
        open_switches[number] = around


def _predicate(flow: Dataflow, switch: int) -> Output | None:
    predicate = flow.inputs[switch][-1] if flow.inputs[switch] else None
    while predicate and flow.nodes[predicate[0]].kind in IDENTITIES and flow.inputs[predicate[0]]:
        predicate = flow.inputs[predicate[0]][0]
    return predicate or (switch, None)


def _blocker(flow: Dataflow, numbers: Sequence[int], exclusions: Mapping[int, Exclusion]) -> Blocker:
    """Constants alone are none. An op without a kernel says more than one that only gets its strings."""
    working = [number for number in numbers if flow.nodes[number].kind not in CONSTANTS]
    working = [number for number in working if exclusions[number].reason in _OF_AN_OP] or working
    order = list(Reason)
    chief = min((exclusions[number] for number in working or numbers), key=lambda own: order.index(own.reason))
    return Blocker(tuple(numbers), tuple(dict.fromkeys(flow.nodes[number].op for number in working)), chief)


def as_compilable(prediction: Prediction, numbers: Sequence[int]) -> Prediction:
    """A prediction that is yet to be marked, and that takes these nodes as ones that XLA compiles.

    It compiles a loop as one While, and a conditional with both of its branches.
    """
    flow, editor = prediction.marked_flow, Editor(prediction.marked_flow)
    frames = find_frames(flow)
    loops = {frames[number].outermost for number in numbers if flow.nodes[number].kind in ENTERS}
    inside: dict[Frame, list[int]] = {loop: [] for loop in loops}
    for number, frame in frames.items():
        if frame.outermost in loops:
            inside[frame.outermost].append(number)
    _drop_order(editor, numbers, frames)
    whiles = [_as_while(editor, members, frames) for members in inside.values()]
    for number in numbers:
        if flow.nodes[number].kind in SWITCHES | MERGES and number not in frames:
            stand_in = replace(flow.nodes[number], op="IdentityN", attrs={"T": flow.output_dtypes(number)})
            editor.put(number, stand_in, flow.inputs[number], editor.controls[number])
    names = {editor.nodes[number].name for number in (*numbers, *whiles)}
    return prediction.again(in_order(editor.finish()), names)


def _drop_order(editor: Editor, numbers: Sequence[int], in_loops: Container[int]) -> None:
    """A tf.function runs its side effects in order, from a NoOp at its start. What replaces a blocker has none."""
    flow = editor.flow
    dropped = {number for number in numbers if _has_side_effect(flow, number) and number not in in_loops}
    latest: list[int] = []  # for each node, the last step of that order that it comes after, or -1
    for number, sources in enumerate(flow.forward_predecessors if dropped else ()):
        before = max((latest[source] for source in sources), default=-1)
        is_step = flow.nodes[number].kind in _STEPS or _has_side_effect(flow, number)
        latest.append(number if is_step and number not in dropped and number not in in_loops else before)
        if number in dropped:
            editor.set_controls(number, ())
        elif not dropped.isdisjoint(waits := flow.controls[number]):
            editor.set_controls(number, {latest[own] if own in dropped else own for own in waits} - {-1})


def _has_side_effect(flow: Dataflow, number: int) -> bool:
    operation = flow.operations[number]
    spec = operation.spec
    is_ordered = spec is not None and spec.is_stateful and "seed" not in spec.defaults  # a random op isn't
    return is_ordered and bool(flow.inputs[number]) and not takes_or_gives_resource(operation)


def _as_while(editor: Editor, members: list[int], frames: Mapping[int, Frame]) -> int:
    flow = editor.flow
    borders = [number for number in members if frames[number].parent is None]
    enters = [number for number in borders if flow.nodes[number].kind in ENTERS]
    exits = [number for number in borders if flow.nodes[number].kind in EXITS]
    inputs = [output for enter in enters for output in flow.inputs[enter]]
    controls = list({source: None for enter in enters for source in editor.controls[enter]})
    dtypes: tuple[DType, ...] = tuple(flow.output_dtype((number, 0)) for number in exits)
    loop = editor.add_beside(enters[0], "whole", "While", inputs, controls, T=dtypes)
    for port, (number, dtype) in enumerate(zip(exits, dtypes, strict=True)):
        node = flow.nodes[number]
        editor.put(number, Node(node.name, "Identity", (), node.device, {"T": dtype}), [(loop, port)])
    editor.remove(set(members) - set(exits))
    return loop
