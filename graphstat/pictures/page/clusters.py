"""Each node's cluster, or why it has none, and what lies at the border of each cluster."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from graphstat.analyses.clusters.clustering import BoundaryTensor, Clustering
from graphstat.analyses.clusters.explain import reason_apart
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion
from graphstat.commands import clusters as clusters_command
from graphstat.commands.views import in_view
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import REWRITES, rewrite_of
from graphstat.ir.shape import format_dims
from graphstat.pictures.page.nodes import Pool, Rows
from graphstat.program import Program
from graphstat.render.cells import printable, without_advice

_NONE = -1
_MAX_BORDER = 200
_NOT_FOR_THE_PAGE = ("added-nodes", "unexplained-marks")


def _no_clusters(why: Diagnostic) -> dict[str, Any]:
    return {"list": [], "of": [], "why": [], "reasons": [], "added": {}, "notes": without_advice([why])}


def _varying_input(tensor: BoundaryTensor) -> tuple[str, str]:
    change = clusters_command.what_varies(tensor)
    return printable(tensor.name), change if tensor.value_varies else f"{change} {format_dims(tensor.dims)}"


class Clusters:
    """The clustered graph is not the model: the optimizer and the passes have removed some nodes, and added others."""

    def __init__(self, file: Program, rows: Rows) -> None:
        self._rows = rows
        self._reasons = Pool[tuple[str, str, str, str, bool]]()
        self.clustering: Clustering | None = None
        if rows.program.has_multiplying_calls:
            self.data = _no_clusters(diagnostic("no-clusters"))
            return
        try:
            self._program = program = in_view(file, "optimized")
            self.clustering = clusters_command.answer(program, detail=True)
        except GraphstatError as error:
            self.data = _no_clusters(diagnostic("fault", str(error)))
            return
        flow = program.entry[0]
        prediction = program.clusters_of(flow).with_reasons[1]
        self._flow = prediction.flow if prediction else flow
        self._row_of = self._rows_of_nodes(self.clustering, prediction)
        self.data = self._data(self.clustering, prediction)

    def _rows_of_nodes(self, clustering: Clustering, prediction: Prediction | None) -> dict[str, int]:
        """For each node of the clustered graph. Those that the model lacks get new rows."""
        known, implied = self._model_rows(clustering.function), prediction.implied if prediction else ()
        names = [node.name for node in self._flow.nodes]
        shown = [(number, name) for number, name in enumerate(names) if name in known or name not in implied]
        return {name: self._rows.add(self._flow, number, known.get(name)) for number, name in shown}

    def _model_rows(self, function: str | None) -> dict[str, int]:
        """By their names in the clustered graph, where a body that was inlined may have its call's name in front."""
        rows, index, graph = self._rows, self._flow.index, self._rows.program.graph
        by_body = defaultdict(list)
        for row, (flow, number) in enumerate(rows.nodes):
            by_body[flow.name].append((row, flow.nodes[number]))
        known: dict[str, int] = {}
        pending = [(function, "")]
        for body, prefix in pending:  # which grow
            for row, node in by_body.pop(body, ()):
                name = prefix + node.name if prefix + node.name in index or node.name in known else node.name
                if name in index:
                    known.setdefault(name, row)
                if self._program.view_name == "optimized":
                    pending += [(callee, f"{name}/") for callee in graph.callees(node)]
        return known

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
        for row in (row for row in range(len(of)) if of[row] == why[row] == _NONE):
            code, label, detail = self._absence(*self._rows.nodes[row], clustering, prediction)
            why[row] = self._reasons[code, label, printable(detail), "", False]
        with_rows = [own for own in clustering.added_nodes if own.name in self._row_of]
        added = {self._row_of[own.name]: [own.added_by, printable(own.origin)] for own in with_rows}
        return {
            "list": list(self._list(clustering, prediction)),
            "of": of,
            "why": why,
            "reasons": list(self._reasons),
            "added": added,
            "notes": without_advice(own for own in clustering.diagnostics if own.code not in _NOT_FOR_THE_PAGE),
        }

    def _members(self, function: str | None, names: tuple[str, ...]) -> list[int]:
        if function is None:
            return [self._row_of[name] for name in names]
        rows, flow = self._rows, self._program.flows[function]
        is_inlined = function not in rows.program.graph.function_by_name
        members = []
        for name in names:
            is_own = not (is_inlined and name in self._row_of)  # else that is the name of a node around the call
            row = rows.row_by_name.get((None if is_inlined else function, name)) if is_own else None
            members.append(rows.add(flow, flow.index[name], row))
        return members

    def _numbered(self, exclusion: Exclusion | None) -> int:
        """A reason is a code, a label, a detail, advice, and whether the node is in the clustered graph."""
        if exclusion is None:
            return self._reasons["unmarked", "the file doesn't mark it", "", "", True]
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
        cluster_of = {**clustering.cluster_of_inner, clustering.function: clustering.cluster_of}.get(flow.name, {})
        if name in cluster_of:
            return "launch", "it starts a cluster", cluster_of[name]
        if flow.name != clustering.function and flow.name in self._program.graph.function_by_name:
            return "in-a-function", "it is in a function, whose call is clustered or not as a whole", ""
        rewrite = rewrite_of(self._program.graph, name)
        detail = f"it {REWRITES[rewrite[1].reason]}" if rewrite and rewrite[1].reason != "pruned" else ""
        return "optimized-away", "TensorFlow's optimizer removes it before clustering", detail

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
                "varying": list(map(_varying_input, varying[:_MAX_BORDER])),
                "border": [[row, reason] for row, reason in border.values()],
            }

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
