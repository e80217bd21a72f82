"""The clusters of one body: read from its marks or predicted, and the prediction that explains them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import Clustering, Difference, Unclustered, match_clusters
from graphstat.analyses.clusters.detail import Surroundings
from graphstat.analyses.clusters.must_compile import MustCompile
from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING, ClusterOptions
from graphstat.analyses.clusters.predict import run_passes, to_clustering
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.analyses.clusters.recorded import has_marks, read_clusters
from graphstat.errors import GraphstatError, shorten
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.signatures import behind_calls

_AS_WRITTEN = (
    "This is for the graph as written, which TensorFlow's optimizer normally rewrites first. For the exact input, run "
    'the model with TF_DUMP_GRAPH_PREFIX=dumps TF_XLA_FLAGS="--tf_xla_auto_jit=2 --tf_xla_clustering_debug{}" and use '
    "dumps/before_mark_for_compilation*.pbtxt."
)


class Explained(NamedTuple):
    clustering: Clustering
    """With a reason for each unclustered node."""
    prediction: Prediction
    """With those clusters, whether it made them or the file did."""
    differences: tuple[Difference, ...] | None = None


class ClusterAnalysis:
    def __init__(
        self,
        flows: Dataflows,
        flow: Dataflow,
        options: ClusterOptions,
        fetched: Sequence[str] | None,
        must_compile: MustCompile,
    ) -> None:
        """`fetched` names the outputs of a graph that is as TensorFlow's passes get it. It is None for any other."""
        self._fetched = fetched
        self._flows = flows
        self._must_compile = must_compile
        self._options = options
        self.flow = flow
        self.is_predicted = options.predicts(flow)

    @cached_property
    def clustering(self) -> Clustering:
        """Marks are only read here, so they come without reasons."""
        if self.is_predicted:
            return self.explained.clustering
        if replace(self._options, source=None) == DEFAULT_CLUSTERING:
            return self._recorded
        note = "These are the file's marks. The target, stage and size apply with --predict."
        return replace(self._recorded, notes=(note, *self._recorded.notes))

    @cached_property
    def explained(self) -> Explained:
        """Raises GraphstatError for a graph that TensorFlow would refuse."""
        options = self._options
        prediction = Prediction(self.flow, options.target_for(self.flow), self._fetched or ())
        if not self.is_predicted:
            # A graph with marks has had its constants cloned.
            run_passes(self._flows, prediction, "mark", options.min_size, clone=False)
            self._must_compile.judge_calls(prediction, as_it_runs=False)
            return self._explain_marks(prediction)
        if marked := self._must_compile.enclosing(self.flow.name):
            self._must_compile.judge_body(prediction, marked)
            note = f"{shorten(marked)} is marked _XlaMustCompile, so XLA compiles all of this or none."
            return Explained(replace(to_clustering(prediction, options.stage), notes=(note,)), prediction)
        run_passes(self._flows, prediction, options.stage, options.min_size)
        failures = self._must_compile.judge_calls(prediction, as_it_runs=bool(self._fetched))
        clustering = self._must_compile.with_bodies(to_clustering(prediction, options.stage))
        return Explained(replace(clustering, notes=(*self._prediction_notes(clustering), *failures)), prediction)

    @cached_property
    def with_reasons(self) -> tuple[Clustering, Prediction | None]:
        """As `explained`, except that a broken graph's marks are still read."""
        try:
            return self.explained.clustering, self.explained.prediction
        except GraphstatError as error:
            if self.is_predicted:
                raise
            notes = *self._recorded.notes, f"The marks can't be explained. {error}"
            return replace(self._recorded, notes=notes), None

    @cached_property
    def surroundings(self) -> Surroundings:
        """In the prediction's dataflow, or in the file's if there is no prediction."""
        clustering, prediction = self.with_reasons
        return Surroundings.of(prediction.flow if prediction else self.flow, clustering.cluster_of)

    @cached_property
    def _recorded(self) -> Clustering:
        clustering = read_clusters(self.flow)
        if clustering.clusters:
            return clustering
        marked = [function.name for function in self._flows.graph.all_functions if has_marks(function.nodes)]
        advice = "They can't be predicted for MLIR." if self._flows.graph.container == "mlir" else "Try --predict."
        note = f"Try --function {shorten(marked[0])}." if marked else f"The file has no cluster marks. {advice}"
        return replace(clustering, notes=(note,))

    def _explain_marks(self, prediction: Prediction) -> Explained:
        recorded = self._recorded
        differences = adopt_marks(prediction, recorded)
        is_comparable = all(cluster.kind == "xla" and not cluster.function for cluster in recorded.clusters)
        if not is_comparable:
            note = "These aren't auto-clustering's own marks, so they can't be compared with a prediction."
        elif differences:
            note = (
                f"The prediction disagrees with the marks on {len(differences):,} of {len(prediction.flow.nodes):,} "
                f"nodes, such as {shorten(differences[0].name)}, so its reasons may not be TensorFlow's."
            )
        else:
            note = "The reasons come from a prediction that agrees with the file's marks."
        reasons = {name: exclusion.reason.value for name, exclusion in prediction.exclusions.items()}
        unclustered = tuple(Unclustered(node.name, node.op, reasons.get(node.name)) for node in recorded.unclustered)
        notes = *recorded.notes, note
        clustering = replace(recorded, unclustered=unclustered, target=prediction.target, stage="mark", notes=notes)
        return Explained(clustering, prediction, differences if is_comparable else None)

    def _prediction_notes(self, clustering: Clustering) -> list[str]:
        why = "" if self._options.source else "The file has no cluster marks. "
        device, flag = ("CPU", " --tf_xla_cpu_global_jit") if clustering.target == "cpu" else ("GPU", "")
        notes = [f"{why}Predicted for TensorFlow 2.22 on a {device}."]
        notes += [_AS_WRITTEN.format(flag)] if self._fetched is None else []
        if whole := [cluster.name for cluster in clustering.clusters if cluster.function]:
            notes.append(f"A cluster that is named after a function, as {shorten(whole[0])} is, has jit_compile=True.")
        if clustering.added_nodes:
            total, own = clustering.clustered_nodes + clustering.unclustered_nodes, len(self.flow.body)
            counts = f"these are {total:,}, and the {'view' if self._fetched else 'file'} has {own:,}"
            notes.append(f"The passes add nodes, such as cloned constants: {counts}.")
        return notes if whole else notes + behind_calls(self._flows, self.flow)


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
