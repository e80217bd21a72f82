"""Removes what the outputs don't need."""

from collections.abc import Collection
from dataclasses import replace

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import Editor
from graphstat.graph.roles import has_side_effect
from graphstat.ir.attrs import COLOCATION, colocation
from graphstat.ir.graph import Rewrite


def prune(flow: Dataflow, keep: Collection[str], reason: str = "pruned") -> Dataflow:
    """`keep` names the outputs. A function also keeps its arguments, its results and its side effects."""
    roots = [flow.index[name] for name in keep if name in flow.index]
    if flow.function:
        roots += [*flow.arguments, *(output[0] for output in flow.returns if output)]
        roots += [flow.index[name] for name in flow.function.control_returns if name in flow.index]
        roots += [number for number in range(len(flow.body)) if has_side_effect(flow, number)]
    sinks = {number for number, successors in enumerate(flow.successors) if not successors}
    if not flow.back_edges and not flow.cycles and sinks <= set(roots):
        return flow
    editor = Editor(flow)
    editor.remove(set(range(len(flow.nodes))).difference(walks.breadth_first(roots, flow.predecessors.__getitem__)))
    names = [flow.nodes[number].name for number in editor.removed]
    editor.rewrites |= dict.fromkeys((name for name in names if name not in flow.graph.rewrites), Rewrite(reason))
    return editor.finish()


def drop_lost_colocations(flow: Dataflow) -> Dataflow:
    """TensorFlow refuses a node that is to be placed with one that isn't there."""
    editor = Editor(flow)
    for number, node in enumerate(flow.body):
        groups = colocation(node.attrs) if COLOCATION in node.attrs else None
        if groups and not all(group.removeprefix(b"loc:@").decode(errors="replace") in flow.index for group in groups):
            attrs = {key: value for key, value in node.attrs.items() if key != COLOCATION}
            editor.put(number, replace(node, attrs=attrs), flow.inputs[number], flow.controls[number])
    return editor.finish()
