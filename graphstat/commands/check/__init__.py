"""What is wrong with this graph? Each check is a function that yields findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphstat.commands.check import attributes, devices, functions, risks, sharding, structure
from graphstat.commands.findings import Finding, shape_findings
from graphstat.graph import walks
from graphstat.graph.calls import calls, is_plain_call
from graphstat.graph.selection import Part
from graphstat.model.graph import Graph
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, Column, Report, Table
from graphstat.shapes.sharding import is_sharded

GRAPH_CHECKS = (structure.versions, structure.library, structure.signatures, risks.size)
BODY_CHECKS = (
    *(structure.names, structure.edges, structure.inputs, structure.function_references, structure.colocations),
    *(functions.returns, functions.input_names, devices.devices),
    *(attributes.attributes, attributes.unknown_ops),
)
_SEVERITIES = ("error", "warning", "info")


def answer(program: Program) -> tuple[Finding, ...]:
    is_whole_graph = program.selection.function is None
    findings = [finding for run in GRAPH_CHECKS for finding in run(program.graph)] if is_whole_graph else []
    is_mlir = program.graph.container == "mlir"
    imported = program.graph.function_by_name.keys() if is_mlir else _always_called(program.graph)
    for part in program.bodies if is_whole_graph else [program.root]:
        for finding in _body_findings(program, part):
            is_deferred = part.function and (part.name not in imported or finding.code == "missing-function")
            findings.append(_deferred(finding) if is_deferred and finding.severity == "error" else finding)
    return tuple(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))


def _body_findings(program: Program, part: Part) -> Iterator[Finding]:
    flow = program.flows.of(part.function)
    if program.graph.container == "mlir":  # whose ops follow other rules than TensorFlow's importer has
        found = list(structure.edges(flow))
    else:
        found = [finding for run in BODY_CHECKS for finding in run(flow)]
        found += functions.call_signatures(program.flows, flow)
        found += risks.risky_ops(program.flows, flow)
    if any(map(is_sharded, flow.nodes)):
        found += sharding.shardings(program.shapes.body_of(part.function))
    with_bad_attrs = {finding.node for finding in found if finding.code in ("missing-attr", "invalid-attr")}
    in_shapes = shape_findings(program.shapes.runs_of(part.function), part.numbers)
    found += (finding for finding in in_shapes if finding.node not in with_bad_attrs)
    selected = {None, *(flow.nodes[number].name for number in part.numbers)}
    return (finding for finding in found if finding.node in selected)


def _always_called(graph: Graph) -> set[str]:
    """The functions that TensorFlow looks into on import: those that plain calls lead to."""
    callers = [(body, node) for body, nodes in graph.bodies() for node in nodes if is_plain_call(graph, node)]
    edges = [(body or "", call.function.name) for body, node in callers for call in calls(graph, node)]
    return walks.descendants(walks.digraph([""], edges), [""]) if edges else set()


def _deferred(finding: Finding) -> Finding:
    return replace(finding, severity="warning", message=f"{finding.message} This fails only if the function runs.")


class _Row(NamedTuple):
    file: str
    severity: str
    code: str
    node: str | None
    function: str | None
    message: str
    remedy: str


def report(files: Sequence[tuple[str, Sequence[Finding]]], notes: Sequence[str], *, strict: bool) -> Report:
    rows = [
        _Row(file, f.severity, f.code, f.node, f.function, f.message, f.remedy)
        for file, findings in files
        for f in findings
    ]
    columns = [
        Column("file", readers="all" if len(files) > 1 else "programs"),
        *(Column("severity"), Column("code"), Column("node", missing=""), FUNCTION, Column("message")),
        Column("remedy", readers="programs"),
    ]
    remedies = list({(row.code, row.remedy): row for row in rows}.values())
    tables = [
        Table("findings", "", columns, rows),
        Table("remedies", "Remedies", [Column("code"), Column("remedy")], remedies, is_fact=True),
    ]
    counts = Counter(row.severity for row in rows)
    line = f"{words.counted(counts['error'], 'error')}, {words.counted(counts['warning'], 'warning')}"
    line += f" in {len(files):,} files" if len(files) > 1 else ""
    facts = {"errors": counts["error"], "warnings": counts["warning"]}
    says_no = bool(counts["error"] or (strict and counts["warning"]))
    is_incomplete = any(row.code == "unreadable" for row in rows)
    return Report("check", facts, [("", line)], tables, notes, says_no=says_no, is_incomplete=is_incomplete)
