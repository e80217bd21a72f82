"""Lets an answer display as itself in a notebook. An answer knows no format, so the methods are added here."""

from collections.abc import Callable
from typing import Any

from graphstat.analyses.clusters.clustering import Clustering
from graphstat.analyses.clusters.explain import Explanation
from graphstat.commands import clusters, functions, nodes, ops, path, scan, shapes, show, summary, weights, why
from graphstat.commands.check import report as check_report
from graphstat.commands.cost.answer import Cost
from graphstat.commands.cost.report import report as cost_report
from graphstat.commands.diff.graphs import Diff
from graphstat.commands.diff.report import report as diff_report
from graphstat.commands.draw import Drawing
from graphstat.commands.findings import Findings
from graphstat.pictures.dot import can_lay_out, to_dot, to_image
from graphstat.render import html
from graphstat.reports.report import Report
from graphstat.reports.values import FIRST_VALUES

_REPORTS: dict[type, Callable[[Any], Report]] = {
    summary.Summary: summary.report,
    ops.OpHistogram: ops.report,
    Clustering: clusters.report,
    Explanation: why.report,
    shapes.Shapes: lambda answer: shapes.report(answer, recorded=False, mlir=False),
    Cost: cost_report,
    weights.Weights: lambda answer: weights.report(answer, ""),
    nodes.Nodes: nodes.report,
    show.NodeDetail: lambda answer: show.report(answer, FIRST_VALUES),
    path.NodePath: path.report,
    functions.Functions: functions.report,
    Diff: lambda answer: diff_report(answer, "", ""),
    Findings: lambda found: check_report([("", found)], [], strict=False, target=found[0].target if found else None),
    scan.Scan: scan.report,
}


def add_displays() -> None:
    for kind, report in _REPORTS.items():
        kind._repr_html_ = lambda answer, report=report: html.render(report(answer))  # type: ignore[attr-defined]
    Drawing._repr_svg_ = _as_svg  # type: ignore[attr-defined]


def _as_svg(drawing: Drawing) -> str | None:
    """None makes the notebook fall back to text."""
    return to_image(to_dot(drawing), "svg").decode() if can_lay_out() else None
