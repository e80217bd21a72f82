"""The clusters of one body: read from its marks or predicted, and the prediction that explains them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from graphstat.analyses.clusters.blockers import as_compilable
from graphstat.analyses.clusters.clone_constants import clone_constants
from graphstat.analyses.clusters.clustering import Clustering, Difference, Unclustered, match_clusters
from graphstat.analyses.clusters.decluster import partially_decluster
from graphstat.analyses.clusters.detail import Surroundings
from graphstat.analyses.clusters.devices import parse_device
from graphstat.analyses.clusters.dynamic_slices import replace_dynamic_slices
from graphstat.analyses.clusters.fusions import read_fusions
from graphstat.analyses.clusters.mark import mark_for_compilation
from graphstat.analyses.clusters.must_compile import MustCompile
from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING, ClusterOptions
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.analyses.clusters.recorded import has_marks, read_clusters
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.containers import container_of
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.signatures import behind_calls


class Explained(NamedTuple):
    clustering: Clustering
    """With a reason for each unclustered node."""
    prediction: Prediction
    """With those clusters, whether it made them or the file did."""
    differences: tuple[Difference, ...] | None = None


@dataclass(eq=False)
class ClusterAnalysis:
    flows: Dataflows
    flow: Dataflow
    options: ClusterOptions
    fetched: Sequence[str] | None
    """The outputs of a graph that is as TensorFlow's passes get it. None for any other."""
    must_compile: MustCompile

    @cached_property
    def clustering(self) -> Clustering:
        """Marks are only read here, so they come without reasons."""
        if self._predicts:
            return self.explained.clustering
        if replace(self.options, source=None) == DEFAULT_CLUSTERING:
            return self._recorded
        return replace(self._recorded, diagnostics=(diagnostic("recorded-options"), *self._recorded.diagnostics))

    @cached_property
    def explained(self) -> Explained:
        """Raises GraphstatError for a graph that TensorFlow would refuse."""
        options = self.options
        kinds = {parse_device(name).kind for name in {node.device for node in self.flow.body}}
        target = options.target or ("cpu" if kinds == {"CPU"} else "gpu")
        prediction = Prediction(self.flow, target, self.fetched or ())
        if not self._predicts:
            self._run_passes(prediction)  # a graph with marks has had its constants cloned
            return self._explain_marks(prediction)
        if marked := self.must_compile.enclosing(self.flow.name):
            self.must_compile.mark_body(prediction, marked)
            note = diagnostic("must-compile", marked)
            return Explained(replace(prediction.clustering(options.stage), diagnostics=(note,)), prediction)
        clone_constants(prediction)
        failures = self._run_passes(prediction)
        clustering = self.must_compile.with_bodies(prediction.clustering(options.stage))
        return Explained(replace(clustering, diagnostics=(*self._about_prediction(clustering), *failures)), prediction)

    def _run_passes(self, prediction: Prediction) -> list[Diagnostic]:
        mark_for_compilation(self.flows, prediction, self.options.min_size)
        if self._predicts and self.options.stage == "final":
            replace_dynamic_slices(prediction)
            partially_decluster(self.flows, prediction)
        return self.must_compile.mark_calls(prediction, as_it_runs=self._predicts and bool(self.fetched))

    def clusters_without(self, numbers: Sequence[int]) -> int:
        """How many there would be if XLA could compile these nodes of the marked graph."""
        return max(self._predicted_count(numbers) + self._unpredicted_clusters, 0)

    @cached_property
    def _unpredicted_clusters(self) -> int:
        return 0 if self._predicts else len(self.explained.clustering.clusters) - self._predicted_count(())

    def _predicted_count(self, compilable: Sequence[int]) -> int:
        prediction = as_compilable(self.explained.prediction, compilable)
        self._run_passes(prediction)
        return len({prediction.cluster_of.get(node.name) for node in prediction.flow.nodes} - {None})

    @cached_property
    def with_reasons(self) -> tuple[Clustering, Prediction | None]:
        """As `explained`, except that a broken graph's marks are still read."""
        if container_of(self.flows.graph).has_fusions:
            return self.clustering, None
        try:
            return self.explained.clustering, self.explained.prediction
        except GraphstatError as error:
            if self._predicts:
                raise
            diagnostics = *self._recorded.diagnostics, diagnostic("unexplained-marks", str(error))
            return replace(self._recorded, diagnostics=diagnostics), None

    @cached_property
    def surroundings(self) -> Surroundings:
        """In the prediction's dataflow, or in the file's if there is no prediction."""
        clustering, prediction = self.with_reasons
        return Surroundings.of(prediction.flow if prediction else self.flow, clustering.cluster_of)

    @cached_property
    def _predicts(self) -> bool:
        if self.options.source:
            return self.options.source == "predicted"
        return container_of(self.flow.graph).holds_graph_def and not has_marks(self.flow.nodes)

    @cached_property
    def _recorded(self) -> Clustering:
        if container_of(self.flows.graph).has_fusions:
            return read_fusions(self.flows, self.flow)
        clustering = read_clusters(self.flow)
        if clustering.clusters:
            return clustering
        marked = [function.name for function in self.flows.graph.all_functions if has_marks(function.nodes)]
        if marked:
            note = diagnostic("marks-elsewhere", marked[0])
        elif (container := container_of(self.flows.graph)).holds_graph_def:
            note = diagnostic("try-predict")
        else:
            note = diagnostic("not-predictable", container.title)
        return replace(clustering, diagnostics=(note,))

    def _explain_marks(self, prediction: Prediction) -> Explained:
        recorded = self._recorded
        differences = adopt_marks(prediction, recorded)
        is_comparable = all(cluster.kind == "xla" and not cluster.function for cluster in recorded.clusters)
        if not is_comparable:
            note = diagnostic("foreign-marks")
        elif differences:
            note = diagnostic("marks-differ", len(differences), len(prediction.flow.nodes), differences[0].name)
        else:
            note = diagnostic("marks-agree")
        reasons = {name: exclusion.reason.value for name, exclusion in prediction.exclusions.items()}
        unclustered = tuple(Unclustered(node.name, node.op, reasons.get(node.name)) for node in recorded.unclustered)
        clustering = replace(recorded, unclustered=unclustered, target=prediction.target, stage="mark")
        clustering = replace(clustering, diagnostics=(*recorded.diagnostics, note))
        return Explained(clustering, prediction, differences if is_comparable else None)

    def _about_prediction(self, clustering: Clustering) -> Iterator[Diagnostic]:
        device, flag = ("CPU", " --tf_xla_cpu_global_jit") if clustering.target == "cpu" else ("GPU", "")
        if not self.options.source:
            yield diagnostic("no-marks")
        yield diagnostic("predicted", device)
        if self.fetched is None:
            yield diagnostic("as-written", flag)
        if clustering.added_nodes:
            total = clustering.clustered_nodes + clustering.unclustered_nodes
            yield diagnostic("added-nodes", total, "view" if self.fetched else "file", len(self.flow.body))
        whole = [cluster.name for cluster in clustering.clusters if cluster.function]
        yield from [diagnostic("function-cluster", whole[0])] if whole else behind_calls(self.flows, self.flow)


def adopt_marks(prediction: Prediction, recorded: Clustering) -> tuple[Difference, ...]:
    """The prediction gets the recorded clusters. Returns the nodes that it had elsewhere."""
    names = [node.name for node in prediction.flow.nodes if node.name not in prediction.implied]
    predicted, marks = prediction.cluster_of, recorded.cluster_of
    in_both = [name for name in names if name in predicted and name in marks]
    matches = match_clusters(Counter((predicted[name], marks[name]) for name in in_both))
    differences = []
    for name in names:
        expected = matches.get(predicted[name], "a cluster of its own") if name in predicted else None
        if marks.get(name) != expected:
            differences.append(Difference(name, marks.get(name), expected))
        if name in marks:
            prediction.exclusions.pop(name, None)
        elif name in predicted:
            prediction.exclusions[name] = Exclusion(Reason.DIFFERS, "it would be in a cluster")
    prediction.cluster_of = dict(marks)
    return tuple(differences)
