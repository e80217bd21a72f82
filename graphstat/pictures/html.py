"""One self-contained page. Its HTML, style and scripts are the files in page/."""

import base64
import hashlib
import html
import json
import re
from pathlib import Path
from string import Template
from typing import Any

from graphstat import __version__
from graphstat.commands import check, clusters, cost, draw, ops, summary
from graphstat.errors import GraphstatError
from graphstat.pictures.dot import INSTALL_HINT, can_lay_out, to_dot, to_image
from graphstat.pictures.page_data import node_table, section
from graphstat.program import Program
from graphstat.render.cells import printable
from graphstat.reports.report import Report
from graphstat.xla.clustering import Clustering

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("dom.js", "nodes.js", "table.js", "treemap.js", "main.js")


def html_page(file: Program) -> str:
    """Each section has the view that its command has by default, except that the ops and nodes are the model's."""
    graph, model, optimized = file.graph, file.in_view("model"), file.in_view("optimized")
    costs = cost.report(cost.answer(model))  # first, so that its notes are about its own shapes
    overview = summary.report(summary.answer(file))
    overview = overview._replace(notes=[*graph.notes, *overview.notes])
    clustering, clusters_report = _clusters(optimized)
    findings = check.answer(file.in_view("file"))
    data = {
        "function": printable((clustering.function if clustering else model.selection.function) or ""),
        "summary": section(overview, "inputs", "features", "outputs", "devices"),
        "ops": section(ops.report(ops.answer(model))),
        "cost": section(costs),
        "clusters": section(clusters_report),
        "findings": section(check.report([(graph.file, findings)], [], strict=False)),
        "nodes": node_table(model, clustering),
    }
    script = "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return Template((_PAGE / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(printable(Path(graph.file).name or graph.file)),
        version=__version__,
        style=(_PAGE / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        drawings=_drawings({"scope": model} | ({"cluster": optimized} if clustering and clustering.clusters else {})),
        data=_script_safe(data),
    )


def _clusters(program: Program) -> tuple[Clustering | None, Report]:
    try:
        clustering = clusters.answer(program, detail=True)
    except GraphstatError as error:
        return None, Report("clusters", {}, [("", str(error))])
    headline = [
        ("Clusters", f"{len(clustering.clusters):,}, {clustering.source}"),
        ("Clustered nodes", f"{clustering.clustered_nodes:,}"),
        ("Unclustered nodes", f"{clustering.unclustered_nodes:,}"),
    ]
    return clustering, clusters.report(clustering)._replace(headline=headline)


def _script_safe(data: dict[str, Any]) -> str:
    """With no `<`, nothing in it can end its element."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False).replace("<", "\\u003c")


def _drawings(programs: dict[str, Program]) -> str:
    if not can_lay_out():
        return f'<p class="note">Drawings need pygraphviz. {html.escape(INSTALL_HINT)}</p>'
    figures = []
    for by, program in programs.items():
        try:
            svg = to_image(to_dot(draw.answer(program, by)), "svg").decode()
        except GraphstatError as error:
            figures.append(f'<p class="note">{html.escape(printable(str(error)))}</p>')
            continue
        # Graphviz's prolog and comments are no use here, and its ids would repeat. Text in it has its < escaped.
        svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        svg = re.sub(r'<g id="[^"]*"', "<g", svg)
        frame = f'<div class="drawing" tabindex="0" role="img" aria-label="The graph by {by}">{svg}</div>'
        figures.append(f"<figure><figcaption>By {by}</figcaption>{frame}</figure>")
    return "\n".join(figures)
