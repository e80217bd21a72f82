"""Which nodes are compiled together?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import (
    Boundary,
    BoundaryTensor,
    ClusterDetail,
    Clustering,
    cluster_number,
    cluster_order,
    histogram,
)
from graphstat.analyses.clusters.detail import group_left_out
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Reason
from graphstat.commands import compilations
from graphstat.diagnostics import diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.containers import container_of
from graphstat.formats.dump_names import DumpedModule, modules_in
from graphstat.ir.shape import Dims, Formulas
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import DTYPE, NAME, NODES, OP, SHAPE_AND_DIMS, Column, Report, Table, facts_of


def answer(program: Program, *, detail: bool = False) -> Clustering:
    if (container := container_of(program.graph)).builtins:  # such a runtime has no XLA, so there are no marks either
        raise GraphstatError(f"Clusters are for TensorFlow graphs. {container.title} has none.")
    if program.shape_options.choices:
        _require_sizes(program.before_optimizing)
    folder = program.graph.dump_folder
    modules = [own for own in modules_in(folder) if own.is_cluster] if folder else []
    if not detail:
        notes = [diagnostic("compiled-again", again)] if (again := compilations.repeated(modules)) else []
        return replace(program.clustering, diagnostics=(*program.clustering.diagnostics, *notes))
    flow, diagnostics = program.entry
    clustering, prediction = program.clusters_of(flow).with_reasons
    if prediction:
        clustering = replace(clustering, detail=_detail(program, clustering, prediction))
    if modules:
        clustering = _with_compilations(clustering, modules)
    elif folder and prediction and clustering.clusters:
        diagnostics = [*diagnostics, diagnostic("no-compilations", folder)]
    return replace(clustering, diagnostics=(*diagnostics, *clustering.diagnostics))


def _with_compilations(clustering: Clustering, modules: Sequence[DumpedModule]) -> Clustering:
    from graphstat.commands.scan import read_modules

    in_order = sorted(modules, key=lambda own: cluster_order(own.function))
    compiled, faults = read_modules(in_order)
    rows = compilations.compilations(compiled, clustering.detail.boundaries if clustering.detail else ())
    diagnostics = *clustering.diagnostics, *compilations.advice(rows), *faults
    return replace(clustering, compilations=rows, diagnostics=diagnostics)


def _require_sizes(model: Program) -> None:
    from graphstat.commands import sizes  # only some options need shapes, which are slow to import

    sizes.require_names(model.shape_options.values, [model.sizes])
    sizes.require_possible(model.sizes, model.shape_options.values)


def _detail(program: Program, clustering: Clustering, prediction: Prediction) -> ClusterDetail:
    from graphstat.analyses.clusters.boundaries import find_boundaries

    flow, shapes = program.entry[0], program.shapes_with_model_names
    analysis, names = program.clusters_of(flow), [cluster.name for cluster in clustering.clusters]
    boundaries = find_boundaries(program.flows, prediction, names, shapes.body_of(flow.function))
    used = {name for own in boundaries for tensor in (*own.inputs, *own.outputs) for name in tensor.sizes}
    dimensions = dict(program.before_optimizing.sizes.dimensions)
    dimensions |= {own.name: [own] for own in shapes.given.met if own.name not in dimensions}
    sizes = {name: own for name, own in dimensions.items() if name in used}
    left_out = group_left_out(prediction, analysis.surroundings)
    return ClusterDetail(boundaries, left_out, analysis.explained.differences, sizes)


def report(answer: Clustering) -> Report:
    columns = [NAME, Column("kind"), Column("size"), Column("ops"), Column("nodes")]
    added = [NAME, OP, Column("origin"), Column("pass", value=lambda row: row.added_by)]
    tables = [
        Table("clusters", None, columns, answer.clusters),
        Table("unclustered", None, [NAME, OP, Column("reason")], answer.unclustered),
        Table("added_nodes", None, added, answer.added_nodes),
        *(_detail_tables(answer, answer.detail) if answer.detail else ()),
        *([compilations.table(answer.compilations, "cluster")] if answer.compilations is not None else ()),
    ]
    facts = facts_of(answer, "source target stage function clustered_nodes unclustered_nodes")
    return Report("clusters", facts, [], tables, answer.diagnostics, verbatim=golden_lines(answer))


def golden_lines(clustering: Clustering) -> list[str]:
    """The layout of TensorFlow's `.golden_summary` files, byte for byte."""
    lines = [
        f"Clustered nodes: {clustering.clustered_nodes}",
        f"Unclustered nodes: {clustering.unclustered_nodes}",
        f"Number of clusters: {len(clustering.clusters)}",
        "",
    ]
    if clustering.unclustered:
        lines += _block("unclustered", histogram(node.op for node in clustering.unclustered))
    for cluster in clustering.clusters:
        lines += _block(f"cluster {cluster_number(cluster.name) or cluster.name}", cluster.ops)
    return lines


def _block(title: str, ops: Mapping[str, int]) -> list[str]:
    return [f"{title} size {sum(ops.values())}", *(f" {op} {count}" for op, count in ops.items())]


class _Crossing(NamedTuple):
    cluster: str
    direction: str
    tensor: str
    dtype: str | None
    shape: Dims
    dims: Formulas
    recompiles: bool = False
    recompiles_with: tuple[str, ...] = ()
    note: str = ""


def _crossings(boundary: Boundary) -> Iterator[_Crossing]:
    for own in boundary.inputs:
        row = _Crossing(boundary.cluster, "in", own.name, own.dtype, own.shape, own.dims)
        yield row._replace(recompiles=own.varies, recompiles_with=own.sizes, note=_note(own))
    for own in boundary.outputs:
        yield _Crossing(boundary.cluster, "out", own.name, own.dtype, own.shape, own.dims)


def _note(tensor: BoundaryTensor) -> str:
    return f"recompiles for each new {what_varies(tensor)}" if tensor.varies else ""


def what_varies(tensor: BoundaryTensor) -> str:
    """Its shape is shown beside this, and its value isn't."""
    if not tensor.value_varies:
        return "shape"
    return "value" if tensor.has_other_causes else f"value, by {', '.join(tensor.sizes)}"


def causes_in_words(boundary: Boundary) -> str:
    """What makes it compile again."""
    causes = list(boundary.recompiles_with)
    if others := sum(tensor.has_other_causes for tensor in boundary.inputs):
        causes.append(words.counted(others, "other input" if causes else "input"))
    return ", ".join(causes)


def _detail_tables(answer: Clustering, detail: ClusterDetail) -> list[Table]:
    from graphstat.commands.sizes import listed, sizes_table

    sizes = {cluster.name: cluster.size for cluster in answer.clusters}
    overview = [
        Column("cluster"),
        Column("device"),
        Column("size", "count", lambda row: sizes[row.cluster]),
        Column("inputs", "count", lambda row: len(row.inputs)),
        Column("varying_inputs", "count", lambda row: sum(tensor.varies for tensor in row.inputs)),
        Column("outputs", "count", lambda row: len(row.outputs)),
        Column("recompiles_with", readers="programs"),
        Column("recompiles_with", value=causes_in_words, readers="people", optional=True),
        Column("scope", missing="", optional=True),
    ]
    reasons = [
        *(Column("reason"), OP, NODES, Column("between_clusters", "count")),
        *(Column("example"), Column("meaning", value=lambda row: Reason(row.reason).label)),
    ]
    crossings = [row for own in detail.boundaries for row in _crossings(own)]
    boundary = [
        *(Column("cluster"), Column("direction"), Column("tensor"), DTYPE, *SHAPE_AND_DIMS),
        *(Column(key, readers="programs") for key in ("recompiles", "recompiles_with")),
        Column("note", readers="people"),
    ]
    tables = [
        Table("cluster_details", "Clusters", overview, detail.boundaries, totals=["size"]),
        sizes_table(listed(detail.sizes, {}, ())),
        Table("reasons", "Unclustered nodes", reasons, detail.left_out, totals=["nodes", "between_clusters"]),
        Table("boundary_tensors", "Boundary tensors", boundary, crossings),
    ]
    if detail.differences is not None:
        columns = [NAME, *(Column(key, missing="unclustered") for key in ("recorded", "predicted"))]
        tables.append(Table("differences", "Where the prediction differs", columns, detail.differences))
    return tables
