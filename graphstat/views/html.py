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
from graphstat.analysis.check import check
from graphstat.analysis.clusters import DEFAULT_OPTIONS, ClusterOptions, find_clusters
from graphstat.analysis.cost import count_cost
from graphstat.analysis.draw import draw
from graphstat.analysis.ops import count_ops
from graphstat.analysis.selection import Selection
from graphstat.analysis.shapes import list_shapes
from graphstat.analysis.summary import summarize
from graphstat.errors import GraphstatError
from graphstat.model.graph import Graph
from graphstat.render.cells import printable
from graphstat.reports.clusters import clusters_headline, clusters_report
from graphstat.reports.cost import cost_report
from graphstat.reports.files import check_report
from graphstat.reports.ops import ops_report
from graphstat.reports.report import Report
from graphstat.reports.summary import summary_report
from graphstat.shapes.given import NO_OPTIONS, ShapeOptions
from graphstat.views import image
from graphstat.views.dot import to_dot
from graphstat.views.page_data import node_table, section

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("dom.js", "nodes.js", "table.js", "treemap.js", "main.js")


def html_report(
    graph: Graph,
    shape_options: ShapeOptions = NO_OPTIONS,
    cluster_options: ClusterOptions = DEFAULT_OPTIONS,
    *,
    function: str | None = None,
    signature: str | None = None,
) -> str:
    """It has drawings if pygraphviz is installed."""
    selection = Selection(function=function, signature=signature)
    summary = summary_report(summarize(graph, function=function, signature=signature))
    try:
        clustering = find_clusters(graph, cluster_options, detail=True, function=function, signature=signature)
        clusters = clusters_report(clustering)._replace(headline=clusters_headline(clustering))
    except GraphstatError as error:
        clustering, clusters = None, Report("clusters", {}, [("", str(error))])
    by_node = count_cost(graph, selection, shape_options, by="node")
    data = {
        "function": printable((clustering.function if clustering else function) or ""),
        "summary": section(summary._replace(notes=[*graph.notes, *summary.notes]), "inputs", "outputs", "devices"),
        "ops": section(ops_report(count_ops(graph, selection))),
        "cost": section(cost_report(count_cost(graph, selection, shape_options))),
        "clusters": section(clusters),
        "findings": section(check_report([(graph.file, check(graph, function=function))], [], strict=False)),
        "nodes": node_table(
            graph, list_shapes(graph, options=shape_options if function is None else NO_OPTIONS), by_node, clustering
        ),
    }
    script = "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return Template((_PAGE / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(printable(Path(graph.file).name or graph.file)),
        version=__version__,
        style=(_PAGE / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        drawings=_drawings(graph, selection, cluster_options if clustering and clustering.clusters else None),
        data=_script_safe(data),
    )


def _script_safe(data: dict[str, Any]) -> str:
    """With no `<`, nothing in it can end its element."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _drawings(graph: Graph, selection: Selection, cluster_options: ClusterOptions | None) -> str:
    if not image.can_lay_out():
        return f'<p class="note">Drawings need pygraphviz. {html.escape(image.INSTALL_HINT)}</p>'
    figures = []
    for by in ("scope", "cluster") if cluster_options else ("scope",):
        try:
            drawing = draw(graph, selection, by=by, cluster_options=cluster_options or DEFAULT_OPTIONS)
            svg = image.to_image(to_dot(drawing), "svg").decode()
        except GraphstatError as error:
            figures.append(f'<p class="note">{html.escape(printable(str(error)))}</p>')
            continue
        # Graphviz's prolog and comments are no use here, and its ids would repeat. Text in it has its < escaped.
        svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        svg = re.sub(r'<g id="[^"]*"', "<g", svg)
        frame = f'<div class="drawing" tabindex="0" role="img" aria-label="The graph by {by}">{svg}</div>'
        figures.append(f"<figure><figcaption>By {by}</figcaption>{frame}</figure>")
    return "\n".join(figures)
