"""What only watches a training graph: assertions, metrics and the statistics of summaries. They are no outputs."""

import re
from collections.abc import Collection, Mapping

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow

FINAL_OPS = frozenset({"Softmax", "LogSoftmax", "Sigmoid", "ArgMax", "TopKV2"})
_LAYER_OPS = ("MatMul", "BatchMatMul", "Einsum", "Conv", "DepthwiseConv")
_ACCUMULATIONS = {"AssignAdd", "AssignAddVariableOp"}
_SCALAR_SUMMARIES = {"ScalarSummary", "WriteScalarSummary"}
_ASSERTION_SCOPE = re.compile(r"(?:^|/)(?:assert_\w+|Assert(?:_\d+)?)/")
_LOSS = re.compile(r"loss|cost|xent|cross_?entropy", re.IGNORECASE)
_DIFFERENTIATED = re.compile(r"gradients(?:_\d+)?/(.+?)_grad/")


def monitoring_nodes(flow: Dataflow, candidates: Collection[int], roles: Mapping[int, str]) -> set[int]:
    """Among nodes that the model doesn't read."""
    in_assertions = {number for number in candidates if _ASSERTION_SCOPE.search(flow.nodes[number].name)}
    accumulations = flow.numbers_of(_ACCUMULATIONS)
    metric_updates = walks.descendants(flow.data_digraph, accumulations) if accumulations else set()
    return in_assertions | metric_updates | _statistics(flow, candidates, roles)


def _statistics(flow: Dataflow, candidates: Collection[int], roles: Mapping[int, str]) -> set[int]:
    """The numbers that are plotted, other than the loss."""
    plotted = {source for summary in flow.numbers_of(_SCALAR_SUMMARIES) for source, _ in flow.data_inputs(summary)}
    gradients = (_DIFFERENTIATED.search(flow.nodes[number].name) for number in roles if plotted)
    differentiated = {match[1] for match in gradients if match}
    names = {number: flow.nodes[number].name for number in plotted.intersection(candidates)}
    return {number for number, name in names.items() if name not in differentiated and not _LOSS.search(name)}


def monitored_predictions(flow: Dataflow, roles: Mapping[int, str]) -> list[int]:
    """A prediction has readers if a metric scores it. It is then the first Softmax or the like after the last layer."""
    finals = {number for number in flow.numbers_of(FINAL_OPS) if number not in roles}
    if not finals or flow.ops.isdisjoint(_ACCUMULATIONS | _SCALAR_SUMMARIES):
        return []
    graph = flow.data_digraph
    layers = [n for n, node in enumerate(flow.nodes) if node.op.startswith(_LAYER_OPS) and n not in roles]
    last = (finals & walks.descendants(graph, layers)) - walks.ancestors(graph, layers)
    later = walks.descendants(graph, [consumer for number in last for consumer, _ in flow.consumers[number]])
    return sorted(last - later)
