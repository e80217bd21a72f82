"""A function that jit_compile=True has marked is compiled whole, by other rules than those of auto-clustering."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows, must_compile_callee
from graphstat.xla.clustering import Cluster, Clustering
from graphstat.xla.prediction import Prediction
from graphstat.xla.reasons import Exclusion, Reason

if TYPE_CHECKING:
    from graphstat.targets.site import Obstacle

_ADVICE = "Move that op out of the function, or remove jit_compile=True. graphstat check --for xla lists every cause."


class MustCompile:
    def __init__(self, flows: Dataflows, errors: "Callable[[str], list[Obstacle]]") -> None:
        """`errors` gives what keeps a function from compiling."""
        self._flows = flows
        self._errors = errors

    def enclosing(self, function: str | None) -> str | None:
        """The marked function that is this one, or that calls it."""
        if function is None:
            return None
        graph = self._flows.graph
        marked = {must_compile_callee(graph, node) for _, nodes in graph.bodies() for node in nodes}
        if function in marked:
            return function
        callers = sorted(filter(None, marked))
        return next(
            (name for name in callers if function in self._flows.reachable_functions(self._flows[name].nodes)), None
        )

    def judge_body(self, prediction: Prediction, marked: str) -> None:
        """All of it is one cluster, or none of it runs."""
        failure = self._failure(marked)
        for node in prediction.flow.nodes:
            if node.name in prediction.implied:
                prediction.exclude(node.name, Exclusion(Reason.BOUNDARY))
            elif failure:
                prediction.exclude(node.name, failure)
            else:
                prediction.cluster_of[node.name] = marked

    def judge_calls(self, prediction: Prediction, *, as_clusters: bool) -> None:
        """Those that auto-clustering left out. TensorFlow's own summary of a graph doesn't count them as clusters."""
        for node in prediction.flow.nodes if self._flows.graph.function_by_name else ():
            marked = must_compile_callee(self._flows.graph, node)
            if marked is None or node.name in prediction.cluster_of:
                continue
            prediction.exclusions[node.name] = self._failure(marked) or Exclusion(Reason.MUST_COMPILE)
            if as_clusters and not self._failure(marked):
                del prediction.exclusions[node.name]
                prediction.cluster_of[node.name] = marked

    def with_bodies(self, clustering: Clustering) -> Clustering:
        """A cluster that is a call of a marked function has that function's nodes."""
        library = self._flows.graph.function_by_name
        clusters = (
            Cluster.of(own.name, own.kind, library[own.name].nodes, own.name) if own.name in library else own
            for own in clustering.clusters
        )
        return replace(clustering, clusters=tuple(clusters))

    def _failure(self, marked: str) -> Exclusion | None:
        if not (errors := self._errors(marked)):
            return None
        name = errors[0].flow.nodes[errors[0].number].name
        detail = f"{shorten(marked)} is marked _XlaMustCompile, and fails at {shorten(name)}. {errors[0].message}"
        return Exclusion(Reason.UNCOMPILABLE_FUNCTION, detail.removesuffix("."), (name,), _ADVICE)
