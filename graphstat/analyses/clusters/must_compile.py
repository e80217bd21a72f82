"""A function that jit_compile=True has marked is compiled whole, by other rules than those of auto-clustering."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from graphstat.analyses.clusters.clustering import Cluster, Clustering
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows, must_compile_callee

if TYPE_CHECKING:
    from graphstat.analyses.targets.site import Obstacle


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
        bodies = (self._flows[name] for name in sorted(filter(None, marked)))
        return next((body.name for body in bodies if function in self._flows.reachable_functions(body.nodes)), None)

    def mark_body(self, prediction: Prediction, marked: str) -> None:
        """All of it is one cluster, or none of it runs."""
        failure = self._failure(marked)
        in_body = [error for error in self._errors(marked) if error.flow.name == prediction.function]
        own = {error.flow.nodes[error.number].name: error.message for error in in_body}
        for node in prediction.flow.nodes:
            if node.name in prediction.implied:
                prediction.exclude(node.name, Exclusion(Reason.BOUNDARY))
            elif node.name in own:
                prediction.exclude(node.name, Exclusion(Reason.IN_FAILING_FUNCTION, own[node.name].removesuffix(".")))
            elif failure:
                prediction.exclude(node.name, failure._replace(reason=Reason.IN_FAILING_FUNCTION))
            else:
                prediction.cluster_of[node.name] = marked

    def mark_calls(self, prediction: Prediction, *, as_it_runs: bool) -> list[Diagnostic]:
        """Warns of each that fails. Unless `as_it_runs`, the clusters stay those of TensorFlow's summary."""
        diagnostics = []
        for node in prediction.flow.nodes if self._flows.graph.function_by_name else ():
            if (marked := must_compile_callee(self._flows.graph, node)) is None or node.name in prediction.compilable:
                continue
            failure, is_left_out = self._failure(marked), node.name not in prediction.cluster_of
            diagnostics += [diagnostic("fails-to-compile", failure.detail)] if failure else []
            if failure and (is_left_out or as_it_runs):
                prediction.exclude(node.name, failure)
            elif is_left_out and as_it_runs:
                del prediction.exclusions[node.name]
                prediction.cluster_of[node.name] = marked
            elif is_left_out:
                prediction.exclude(node.name, Exclusion(Reason.MUST_COMPILE))
        return diagnostics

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
        advice = Reason.IN_FAILING_FUNCTION.advice
        return Exclusion(Reason.UNCOMPILABLE_FUNCTION, detail.removesuffix("."), (name,), advice)
