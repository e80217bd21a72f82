"""What is wrong with this graph?"""

from dataclasses import replace

from graphstat.checks import attributes, risks, structure
from graphstat.checks.findings import Finding, shape_findings
from graphstat.dataflow import Dataflows, find_function
from graphstat.model.graph import Graph
from graphstat.shapes.infer import Inference

GRAPH_CHECKS = (structure.library, structure.signatures, risks.size)
BODY_CHECKS = (
    *(structure.names, structure.edges, structure.inputs, structure.references, structure.returns),
    *(attributes.attributes, attributes.unknown_ops, risks.risky_ops),
)
_SEVERITIES = ("error", "warning", "info")


def check(graph: Graph, *, function: str | None = None) -> tuple[Finding, ...]:
    """Every fault of the main graph and of each function, or of one function. Errors come first."""
    flows = Dataflows(graph)
    inference = Inference(flows)
    findings = [finding for run in GRAPH_CHECKS for finding in run(graph)] if function is None else []
    for body in (None, *graph.functions) if function is None else (find_function(graph, function),):
        flow = flows.of(body)
        found = [finding for run in BODY_CHECKS for finding in run(flow)]
        faulty = {finding.node for finding in found if finding.code in ("missing-attr", "invalid-attr")}
        shapes = [f for f in shape_findings(inference.runs_of(body), range(len(flow.nodes))) if f.node not in faulty]
        # A function may be a branch that is never taken with these shapes.
        findings += found + [replace(finding, severity="warning") if body else finding for finding in shapes]
    return tuple(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))
