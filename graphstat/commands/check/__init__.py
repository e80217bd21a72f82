"""What is wrong with this graph? Each check is a function that yields findings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from graphstat.commands.check import attributes, devices, functions, risks, sharding, structure, targets
from graphstat.commands.findings import CODES, Finding, Findings, shape_findings
from graphstat.graph import walks
from graphstat.graph.calls import calls, is_plain_call
from graphstat.graph.selection import Part
from graphstat.model.graph import Graph
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import Column, Report, Table
from graphstat.shapes.sharding import is_sharded

GRAPH_CHECKS = (structure.versions, structure.library, structure.signatures, risks.size)
BODY_CHECKS = (
    *(structure.names, structure.edges, structure.inputs, structure.function_references, structure.colocations),
    *(functions.returns, functions.input_names, devices.devices, devices.cpu_kernels),
    *(attributes.attributes, attributes.unknown_ops),
)
_SEVERITIES = ("error", "warning", "info")


def answer(program: Program, target: str | None = None, opset: int | None = None) -> tuple[Finding, ...]:
    """With a target, only what bears on it: its own findings, and the errors that would stop any tool."""
    opset = targets.chosen_opset(target, opset)
    findings = _faults(program)
    if target:
        findings = [finding for finding in findings if finding.severity == "error"]
        findings += targets.findings(program, target, opset)
    elif program.graph.container != "mlir":
        findings += targets.must_compile_findings(program)
    return Findings(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))


def _faults(program: Program) -> list[Finding]:
    is_whole_graph = program.selection.function is None
    findings = [finding for run in GRAPH_CHECKS for finding in run(program.graph)] if is_whole_graph else []
    is_mlir = program.graph.container == "mlir"
    imported = program.graph.function_by_name.keys() if is_mlir else _always_called(program.graph)
    for part in program.bodies if is_whole_graph else [program.root]:
        for finding in _body_findings(program, part):
            is_deferred = part.function and (part.name not in imported or finding.code == "missing-function")
            findings.append(_deferred(finding) if is_deferred and finding.severity == "error" else finding)
    return findings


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
    finding: Finding


def _column(key: str, **looks: Any) -> Column:
    return Column(key, value=attrgetter(f"finding.{key}"), **looks)


def report(
    files: Sequence[tuple[str, Sequence[Finding]]], notes: Sequence[str], *, strict: bool, target: str | None = None
) -> Report:
    rows = [_Row(file, finding) for file, findings in files for finding in findings]
    file = Column("file", readers="all" if len(files) > 1 else "programs")
    columns = [file, _column("severity"), _column("code"), *(_target_columns() if target else _plain_columns())]
    columns.append(_column("remedy", readers="programs"))
    tables = [Table("findings", "", columns, rows), _remedies([row.finding for row in rows], with_ops=bool(target))]
    counts = Counter(row.finding.severity for row in rows)
    line = f"{words.counted(counts['error'], 'error')}, {words.counted(counts['warning'], 'warning')}"
    line += f" in {len(files):,} files" if len(files) > 1 else ""
    facts = {"errors": counts["error"], "warnings": counts["warning"]}
    says_no = bool(counts["error"] or (strict and counts["warning"]))
    is_incomplete = any(row.finding.code == "unreadable" for row in rows)
    return Report("check", facts, [("", line)], tables, notes, says_no=says_no, is_incomplete=is_incomplete)


def _plain_columns() -> list[Column]:
    return [_column("node", missing=""), _column("function", missing="", optional=True), _column("message")]


def _target_columns() -> list[Column]:
    return [
        _column("op", missing=""),
        _column("nodes", style="count", missing=""),
        _column("message"),
        Column("example", value=_example, readers="people", missing=""),
        _column("scope", missing="", optional=True, readers="programs"),
        _column("target", readers="programs"),
        _column("node", readers="programs"),
        _column("function", missing="", optional=True, readers="programs"),
    ]


def _example(row: _Row) -> str | None:
    """A name says its layer, unless it is a variable's."""
    node, scope = row.finding.node, row.finding.scope
    return f"{node} in {scope}" if node and scope and not node.startswith(f"{scope}/") else node


def _remedies(findings: Sequence[Finding], *, with_ops: bool) -> Table:
    ops: dict[tuple[str, str], dict[str | None, None]] = defaultdict(dict)
    for finding in findings:
        if finding.code == "select-tf-op":  # which is always one way out
            ops[finding.code, CODES[finding.code][1]][finding.op] = None
        if finding.code != "lowest-opset":
            ops[finding.code, finding.remedy][finding.op] = None
    listed = Column("ops", value=lambda row: list(filter(None, ops[row])))
    code, remedy = Column("code", value=itemgetter(0)), Column("remedy", value=itemgetter(1))
    columns = [code, listed, remedy] if with_ops else [code, remedy]
    return Table("remedies", "Remedies", columns, list(ops), is_fact=True)
