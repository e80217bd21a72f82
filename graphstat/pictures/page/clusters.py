"""Each node's cluster, or why it has none, and what lies at the border of each cluster."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from graphstat.analyses.clusters.clustering import BoundaryTensor, Clustering
from graphstat.analyses.clusters.explain import reason_apart
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands import clusters as clusters_command
from graphstat.commands.views import in_view
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import origin_of
from graphstat.graph.lookup import REWRITES, rewrite_of
from graphstat.ir.graph import TensorRef
from graphstat.ir.shape import format_dims
from graphstat.pictures.page.blockers import NO_BLOCKERS, blockers_data
from graphstat.pictures.page.pool import Pool
from graphstat.pictures.page.rows import Rows
from graphstat.program import Program
from graphstat.render.cells import printable, without_advice
from graphstat.reports import words

_NONE = -1
_MAX_BORDER = 200
_NOT_FOR_THE_PAGE = ("added-nodes", "unexplained-marks")
_UNMARKED = {"cluster": "the file doesn't mark it", "fusion": "XLA left it unfused"}


class Clusters:
    """The clustered graph is not the model: the optimizer and the passes have removed some nodes, and added others."""

    def __init__(self, file: Program, rows: Rows) -> None:
        self._rows = rows
        self._reasons = Pool[tuple[str, str, str, str, bool]]()
        self._noun = "fusion" if container_of(file.graph).has_fusions else "cluster"
        self.shapes: BodyShapes | None = None
        """Of the clustered graph, where the answer needed them."""
        self.blockers = NO_BLOCKERS
        if rows.program.has_multiplying_calls:
            self.data = self._no_clusters(diagnostic("no-clusters"))
            return
        try:
            self._program = program = in_view(file, "optimized")
            clustering = clusters_command.answer(program, detail=True)
        except GraphstatError as error:
            self.data = self._no_clusters(diagnostic("fault", str(error)))
            return
        flow = program.entry[0]
        prediction = program.clusters_of(flow).with_reasons[1]
        self._flow = prediction.flow if prediction else flow
        implied = prediction.implied if prediction else ()
        names = [node.name for node in self._flow.nodes if node.name not in implied]
        self._row_of = dict(zip(names, self._rows_in(self._flow, names), strict=True))
        self.data = self._data(clustering, prediction)
        if prediction:
            self.shapes = program.shapes_with_model_names.body_of(flow.function)
            self.blockers = blockers_data(program, self._row_of)

    def _no_clusters(self, why: Diagnostic) -> dict[str, Any]:
        lists: dict[str, Any] = {key: [] for key in ("list", "of", "why", "reasons")}
        return {**lists, "noun": self._noun, "counts": "", "notes": without_advice([why])}

    def _rows_in(self, flow: Dataflow, names: Sequence[str]) -> list[int]:
        numbers = [flow.index[name] for name in names]
        self._rows.add_clustered(flow, numbers)
        return [self._rows.row_of[flow, number] for number in numbers]

    def _members(self, function: str | None, names: Sequence[str]) -> list[int]:
        if function is None:
            return [self._row_of[name] for name in names]
        return self._rows_in(self._program.flows[function], names)

    def _data(self, clustering: Clustering, prediction: Prediction | None) -> dict[str, Any]:
        members = [self._members(cluster.function, cluster.nodes) for cluster in clustering.clusters]
        unclustered = [self._members(node.function, (node.name,))[0] for node in clustering.unclustered]
        of = [_NONE] * len(self._rows.nodes)
        for position, own in enumerate(members):
            for row in own:
                of[row] = position
        why = [_NONE] * len(of)
        for row, node in zip(unclustered, clustering.unclustered, strict=True):
            exclusion = prediction.exclusions.get(node.name) if prediction else None
            why[row] = self._numbered(exclusion)
        for row in (row for row in range(len(of)) if of[row] == why[row] == _NONE and row not in self._rows.gone):
            code, label, detail = self._absence(*self._rows.nodes[row], clustering, prediction)
            why[row] = self._reasons[code, label, printable(detail), "", False]
        return {
            "list": list(self._list(clustering, prediction)),
            "of": of,
            "why": why,
            "reasons": list(self._reasons),
            "noun": self._noun,
            "counts": self._counts(clustering),
            "notes": without_advice(own for own in clustering.diagnostics if own.code not in _NOT_FOR_THE_PAGE),
        }

    def _counts(self, clustering: Clustering) -> str:
        if not clustering.clusters and clustering.source != "predicted":
            return ""
        nodes = words.counted(clustering.clustered_nodes, "node")
        clusters = words.counted(len(clustering.clusters), self._noun)
        return f"{nodes} in {clusters}, and {clustering.unclustered_nodes:,} in none"

    def _numbered(self, exclusion: Exclusion | None) -> int:
        """A reason is a code, a label, a detail, advice, and whether the node is in the clustered graph."""
        if exclusion is None:
            return self._reasons["unmarked", _UNMARKED[self._noun], "", "", True]
        detail, advice = printable(exclusion.detail), exclusion.advice
        return self._reasons[exclusion.reason.value, exclusion.reason.label, detail, advice, True]

    def _absence(
        self, flow: Dataflow, number: int, clustering: Clustering, prediction: Prediction | None
    ) -> tuple[str, str, str]:
        """Why a node of the model is neither clustered nor unclustered."""
        name = flow.nodes[number].name
        if number in flow.arguments:
            return "argument", "an argument of a function", ""
        if prediction and name in prediction.replaced_by:
            return "replaced", "a clustering pass replaces it", f"by {prediction.replaced_by[name]}"
        origin = origin_of(flow, number)
        for function, own in ((flow.name, name), (origin.function, origin.name)):
            is_entry = function == clustering.function
            cluster_of = clustering.cluster_of if is_entry else clustering.cluster_of_inner.get(function, {})
            if own in cluster_of and flow.graph.callees(flow.nodes[number]):
                return "launch", f"it starts a {self._noun}", cluster_of[own]
        if flow.name != clustering.function and flow.name in self._program.graph.function_by_name:
            return "in-a-function", "it is in a function, whose call is clustered or not as a whole", ""
        rewrite = rewrite_of(self._program.graph, name)
        detail = f"it {REWRITES[rewrite[1].reason]}" if rewrite else ""
        return "optimized-away", "TensorFlow removes or replaces it before clustering", detail

    def _list(self, clustering: Clustering, prediction: Prediction | None) -> Iterator[dict[str, Any]]:
        boundaries = {own.cluster: own for own in (clustering.detail.boundaries if clustering.detail else ())}
        borders = self._borders(prediction) if prediction else {}
        for cluster in clustering.clusters:
            boundary, border = boundaries.get(cluster.name), borders.get(cluster.name, {})
            varying = [own for own in boundary.inputs if own.varies] if boundary else []
            yield {
                "name": printable(cluster.name),
                "size": cluster.size,
                "scope": printable((boundary and boundary.scope) or ""),
                "recompilesWith": clusters_command.causes_in_words(boundary) if boundary else "",
                "varying": list(map(self._varying_input, varying[:_MAX_BORDER])),
                "border": [[row, reason] for row, reason in border.values()],
            }

    def _varying_input(self, tensor: BoundaryTensor) -> tuple[int | None, str, str]:
        change = clusters_command.what_varies(tensor)
        row = self._row_of.get(TensorRef.parse(tensor.name).node)
        return row, printable(tensor.name), change if tensor.value_varies else f"{change} {format_dims(tensor.dims)}"

    def _borders(self, prediction: Prediction) -> dict[str, dict[int | str, tuple[int, int]]]:
        """The rows next to each cluster, each with what keeps it out. One row stands for another cluster."""
        flow, clusters = prediction.flow, prediction.clusters_by_number()
        borders: dict[str, dict[int | str, tuple[int, int]]] = defaultdict(dict)
        for number, sources in enumerate(flow.predecessors):
            for source in (source for source in sources if clusters[source] != clusters[number]):
                for inside, outside in ((source, number), (number, source)):
                    cluster, name = clusters[inside], flow.nodes[outside].name
                    key = clusters[outside] or outside
                    if cluster and name in self._row_of and key not in borders[cluster]:
                        reason = reason_apart(prediction, source, number) if clusters[outside] else None
                        exclusion = Exclusion(reason) if reason else prediction.exclusions[name]
                        borders[cluster][key] = self._row_of[name], self._numbered(exclusion)
        return borders
