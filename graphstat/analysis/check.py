"""What is wrong with this graph?"""

from dataclasses import replace

from graphstat.calls import calls
from graphstat.checks import attributes, risks, structure
from graphstat.checks.findings import Finding, shape_findings
from graphstat.dataflow import Dataflows, find_function
from graphstat.entry import narrow
from graphstat.model.graph import Graph
from graphstat.registry.families import PARTITIONED_CALLS
from graphstat.shapes.infer import Inference

GRAPH_CHECKS = (structure.library, structure.signatures, risks.size)
BODY_CHECKS = (
    *(structure.names, structure.edges, structure.inputs, structure.references, structure.returns),
    *(attributes.attributes, attributes.unknown_ops, risks.risky_ops),
)
_SEVERITIES = ("error", "warning", "info")


def check(graph: Graph, *, function: str | None = None, signature: str | None = None) -> tuple[Finding, ...]:
    """Every fault of the main graph and of each function, or of one function. Errors come first."""
    flows = Dataflows(graph)
    inference = Inference(flows)
    findings = [finding for run in GRAPH_CHECKS for finding in run(graph)] if function is None else []
    imported = _always_called(graph)
    for body in (None, *graph.functions) if function is None else (find_function(graph, function),):
        flow = flows.of(body)
        found = [finding for run in BODY_CHECKS for finding in run(flow)]
        faulty = {finding.node for finding in found if finding.code in ("missing-attr", "invalid-attr")}
        found += [f for f in shape_findings(inference.runs_of(body), range(len(flow.nodes))) if f.node not in faulty]
        for finding in found:
            is_deferred = body is not None and (body.name not in imported or finding.code == "missing-function")
            findings.append(_deferred(finding) if is_deferred and finding.severity == "error" else finding)
    if signature is not None:
        needed: set[tuple[str | None, str | None]] = {
            (body, node.name) for body, nodes in narrow(graph, signature).bodies() for node in nodes
        }
        needed |= {(body, None) for body, _ in needed}
        findings = [finding for finding in findings if (finding.function, finding.node) in needed]
    return tuple(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))


def _always_called(graph: Graph) -> set[str]:
    """The functions that TensorFlow looks into on import: those that plain calls lead to."""
    found, pending = set[str](), [graph.nodes]
    for nodes in pending:
        plain = (node for node in nodes if node.op in PARTITIONED_CALLS or node.op in graph.function_by_name)
        fresh = {call.function.name for node in plain for call in calls(graph, node)} - found
        found |= fresh
        pending += [graph.function_by_name[name].nodes for name in fresh]
    return found


def _deferred(finding: Finding) -> Finding:
    return replace(finding, severity="warning", message=f"{finding.message} This fails only if the function runs.")
