from collections.abc import Sequence

from graphstat.analysis.summary import Summary, Terminal
from graphstat.reports import words
from graphstat.reports.ops import ops_table
from graphstat.reports.report import DTYPE, FUNCTION, SHAPE, Column, Report, Table, facts_of

_CONTAINERS = {
    "graphdef": "GraphDef",
    "metagraph": "MetaGraph",
    "savedmodel": "SavedModel",
    "events": "event file",
    "tfjs": "TF.js graph model",
}
_FACTS = (
    "container producer tags signatures nodes data_edges control_edges depth functions function_nodes "
    "variable_parameters constant_elements constant_bytes folded benchmark_flags"
)


def summary_report(answer: Summary) -> Report:
    name, op = Column("name"), Column("op")
    is_placed = any(row.device for row in answer.devices)
    devices = [Column("device", missing="(none)"), Column("nodes", "count")]
    variables = [name, op._replace(readers="programs"), FUNCTION, DTYPE, SHAPE, Column("parameters", "count")]
    tables = [
        _terminals("inputs", "Inputs", answer.inputs),
        _terminals(
            "outputs", "Outputs" if any(t.signature for t in answer.outputs) else "Likely outputs", answer.outputs
        ),
        Table("variables", "Largest variables", variables, answer.variables, 3, totals=["parameters"]),
        Table("devices", "Devices" if is_placed else None, devices, answer.devices, 4, totals=["nodes"]),
        ops_table(answer.ops)._replace(title="Ops", screen_rows=6),
        Table("clusters", None, [name, Column("kind"), Column("size", "count")], answer.clusters),
        Table("missing_inputs", "Missing inputs", [Column("node"), Column("input")], answer.missing_inputs, 3),
    ]
    return Report("summary", facts_of(answer, _FACTS), _headline(answer), tables, answer.notes)


def _terminals(key: str, title: str, rows: Sequence[Terminal]) -> Table:
    is_declared = all(row.signature for row in rows)
    columns = [
        *(Column(key, missing="", optional=True) for key in ("signature", "key")),
        *(Column("name"), Column("op"), DTYPE, SHAPE),
        Column("reason", readers="programs" if is_declared else "all"),
    ]
    return Table(key, title, columns, rows, 12 if is_declared else 5, when_empty="None found.")


def _headline(answer: Summary) -> list[tuple[str, str]]:
    counted = words.counted
    kind = [_CONTAINERS[answer.container]]
    kind += [f"producer {answer.producer}"] if answer.producer else []
    kind += [f"tagged {','.join(answer.tags)}"] if answer.tags else []
    edges = f"{counted(answer.data_edges, 'data edge')}, {counted(answer.control_edges, 'control edge')}"
    lines = {
        "Format": ", ".join(kind),
        "Signatures": ", ".join(answer.signatures),
        "Graph": f"{counted(answer.nodes, 'node')}, {edges}, depth {answer.depth:,}",
        "Functions": answer.functions and f"{answer.functions:,}, with {counted(answer.function_nodes, 'node')}",
        "Variables": answer.variables
        and f"{len(answer.variables):,}, with {counted(answer.variable_parameters, 'parameter')}",
        "Constants": f"{counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}",
        "Clusters": answer.clusters
        and f"{len(answer.clusters):,} recorded, with {counted(sum(c.size for c in answer.clusters), 'node')}",
        "Not outputs": ", ".join(counted(number, f"{kind} node") for kind, number in answer.folded.items()),
    }
    return [(label, str(text)) for label, text in lines.items() if text]
