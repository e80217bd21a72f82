"""Removes what only hands things on: identities, NoOps, and control edges that other edges imply."""

from collections.abc import Collection

from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect
from graphstat.ir.graph import Node
from graphstat.ops import families
from graphstat.ops.families import CONSTANTS, MERGES, RETURNS, SWITCHES, VARIABLE_READS
from graphstat.passes.merge import is_pure

_CHANGES_FRAME = families.ENTERS | families.EXITS | families.NEXT_ITERATIONS
_ENDS_A_PATH = MERGES | _CHANGES_FRAME
_SUMS = {"Add", "AddV2", "AddN"}
_HANDS_ON = {"Identity", "IdentityN", "StopGradient", "PreventGradient"}
# An Identity after one of these takes a snapshot, or marks where a tensor arrives.
_NEEDS_ITS_IDENTITY = families.VARIABLES | {"ReadVariableOp", "_Recv", "_HostRecv"}
_RUNS_FOR_ITS_OWN_SAKE = families.V1_CONTROL_FLOW | families.INPUTS | RETURNS | {"CheckNumerics", "ControlTrigger"}


def drop_implied_controls(flow: Dataflow) -> Dataflow:
    """An edge is implied by a path, but not by one through a Merge or into another turn of a loop."""
    editor = Editor(flow)
    place = {source: bit for bit, source in enumerate({s for controls in flow.controls for s in controls})}
    # For each node, a bit for each node upstream that something waits for. It is dropped after its last use.
    upstream, uses_left = [0] * len(flow.nodes), list(map(len, flow.successors))
    for number in flow.order if place else ():
        op = flow.nodes[number].op
        sources = [s for s in flow.predecessors[number] if flow.nodes[s].op not in _ENDS_A_PATH]
        indirect = 0
        for source in sources if op not in _CHANGES_FRAME else ():
            indirect |= upstream[source]
        if flow.controls[number]:
            read = {output[0] for output in flow.inputs[number] if output} if op not in MERGES else ()
            waits = [s for s in flow.controls[number] if not (indirect >> place[s] & 1 or s in read)]
            # A constant that waits for nothing is there from the start.
            editor.set_controls(number, [s for s in waits if flow.predecessors[s] or flow.nodes[s].op not in CONSTANTS])
        for source in sources:
            indirect |= 1 << place[source] if source in place else 0
            uses_left[source] -= 1
            if not uses_left[source]:
                upstream[source] = 0
        upstream[number] = indirect if uses_left[number] else 0
    return editor.finish()


def drop_unread(flow: Dataflow, keep: Collection[str]) -> Dataflow:
    """A node that is only waited for becomes a NoOp, unless running it has an effect."""
    editor = Editor(flow)
    reads = list(map(len, flow.consumers))
    for number in reversed(flow.order):
        node, inputs = flow.nodes[number], flow.inputs[number]
        if reads[number] or node.name in keep or node.op == "NoOp" or node.op in _RUNS_FOR_ITS_OWN_SAKE:
            continue
        is_idle = is_pure(flow, number) or (node.op in VARIABLE_READS and node.op not in families.VARIABLES)
        is_pivot = node.op == "Identity" and any(output and flow.nodes[output[0]].op in SWITCHES for output in inputs)
        if is_idle and not is_pivot:
            waits = [*(editor.control_anchor(output) for output in inputs if output), *flow.controls[number]]
            editor.record(number, "unread")
            editor.put(number, Node(node.name, "NoOp", (), node.device, {}), (), waits)
            for source, _ in flow.data_inputs(number):
                reads[source] -= flow.nodes[source].op not in SWITCHES
    return editor.finish()


def bypass_identities(flow: Dataflow, keep: Collection[str]) -> Dataflow:
    """An Identity or a NoOp goes if that leaves no more edges than there were."""
    editor = Editor(flow)
    handed_on: dict[int, Output | None] = {}
    for number in flow.order:
        node = flow.nodes[number]
        is_identity = node.op in _HANDS_ON and len(flow.inputs[number]) == 1
        if not (is_identity or node.op == "NoOp") or node.name in keep:
            continue
        edges_out = len(set(flow.successors[number]))
        if edges_out > 1:  # else their number doesn't matter, and a chain need not copy its edges at each link
            editor.update(number)
        inputs, waits = editor.inputs[number], editor.controls[number]
        edges_in = len(inputs) + len(waits)
        value = next((handed_on.get(output[0], output) for output in inputs if output), None)
        if edges_in * edges_out > edges_in + edges_out or (is_identity and _is_needed(editor, number, value)):
            continue
        handed_on[number] = value
        editor.record(number, "bypassed", value[0] if value else None)
        editor.redirect(number, Redirect(inputs, [*(output[0] for output in inputs if output), *waits], waits))
    return editor.finish()


def _is_needed(editor: Editor, identity: int, value: Output | None) -> bool:
    if value is None or editor.dtype(value).is_ref:
        return True
    flow = editor.flow
    source, consumers = editor.nodes[value[0]], flow.consumers[identity]
    feeds_merge = any(flow.nodes[consumer].op in MERGES | RETURNS for consumer, _ in consumers)
    if feeds_merge or source.op in SWITCHES:
        editor.update(identity)
    is_waited_for = len(flow.successors[identity]) > len(consumers)
    # A Merge takes any live input, so control edges moved to it would no longer guard this one.
    guards_merge = feeds_merge and editor.controls[identity]
    moves = flow.nodes[identity].device not in ("", source.device)
    marks_branch = source.op in SWITCHES and (is_waited_for or _is_added_to_itself(editor, identity))
    return bool(source.op in _NEEDS_ITS_IDENTITY or guards_merge or moves or marks_branch)


def _is_added_to_itself(editor: Editor, identity: int) -> bool:
    """TensorFlow 2.22 can't run a sum whose terms are all one output of a Switch: it moves it to the other branch."""
    sums = [consumer for consumer, _ in editor.flow.consumers[identity] if editor.nodes[consumer].op in _SUMS]
    for number in sums:
        editor.update(number)
    return any(set(editor.inputs[number]) <= {(identity, 0), *editor.inputs[identity]} for number in sums)
