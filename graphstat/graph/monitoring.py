"""What only watches a training graph: assertions, metrics and the statistics of summaries. They are no outputs."""

import re
from collections.abc import Collection, Mapping

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Node

_FINAL_OPS = frozenset({"Softmax", "LogSoftmax", "Sigmoid", "ArgMax", "TopKV2"})
_LAYER_OPS = ("MatMul", "BatchMatMul", "Einsum", "Conv", "DepthwiseConv")
_ACCUMULATIONS = {"AssignAdd", "AssignAddVariableOp"}
_SCALAR_SUMMARIES = {"ScalarSummary", "WriteScalarSummary"}
_ASSERTION_SCOPE = re.compile(r"(?:^|/)(?:assert_\w+|(?:Assert|VerifyFinite)(?:_\d+)?)/")
_LOSS = re.compile(r"loss|cost|xent|cross_?entropy", re.IGNORECASE)
_DIFFERENTIATED = re.compile(r"gradients(?:_\d+)?/(.+?)_grad/")


def is_final(node: Node) -> bool:
    """tf.function ends with a top-level Identity, and people use one to name a result."""
    return node.kind in _FINAL_OPS or (node.kind.startswith("Identity") and "/" not in node.name)


def monitoring_nodes(flow: Dataflow, candidates: Collection[int], roles: Mapping[int, str]) -> set[int]:
    """Among nodes that the model doesn't read."""
    in_assertions = {number for number in candidates if _ASSERTION_SCOPE.search(flow.nodes[number].name)}
    return in_assertions | _metric_updates(flow) | _statistics(flow, candidates, roles)


def _metric_updates(flow: Dataflow) -> set[int]:
    """What is computed from a running total. If a layer comes between, that total is the model's own state."""
    if flow.kinds.isdisjoint(_ACCUMULATIONS):
        return set()
    following = walks.descendants(flow.data_digraph, flow.numbers_of(_ACCUMULATIONS))
    layers = [number for number in following if flow.nodes[number].kind.startswith(_LAYER_OPS)]
    of_the_model = walks.descendants(flow.data_digraph, layers)
    return {number for number in following - of_the_model if not is_final(flow.nodes[number])}


def _statistics(flow: Dataflow, candidates: Collection[int], roles: Mapping[int, str]) -> set[int]:
    """The numbers that are plotted, other than the loss."""
    plotted = {source for summary in flow.numbers_of(_SCALAR_SUMMARIES) for source, _ in flow.data_inputs(summary)}
    gradients = (_DIFFERENTIATED.search(flow.nodes[number].name) for number in roles if plotted)
    differentiated = {match[1] for match in gradients if match}
    names = {number: flow.nodes[number].name for number in plotted.intersection(candidates)}
    return {number for number, name in names.items() if name not in differentiated and not _LOSS.search(name)}


def monitored_predictions(flow: Dataflow, roles: Mapping[int, str]) -> list[int]:
    """A prediction has readers if a metric scores it. It is then the first Softmax or the like after the last layer."""
    if flow.kinds.isdisjoint(_ACCUMULATIONS | _SCALAR_SUMMARIES):
        return []
    metrics = {flow.nodes[number].name.rpartition("/")[0] for number in flow.numbers_of(_ACCUMULATIONS)} - {""}
    finals = {number for number, node in enumerate(flow.nodes) if is_final(node) and number not in roles}
    finals = {number for number in finals if flow.nodes[number].name.rpartition("/")[0] not in metrics}
    graph = flow.data_digraph
    layers = [n for n, node in enumerate(flow.nodes) if node.kind.startswith(_LAYER_OPS) and n not in roles]
    last = (finals & walks.descendants(graph, layers)) - walks.ancestors(graph, layers)
    later = walks.descendants(graph, [consumer for number in last for consumer, _ in flow.consumers[number]])
    return sorted(last - later)
