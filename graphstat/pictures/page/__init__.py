"""One self-contained page: page.html, page.css, script/, and the data that script/types.d.ts describes."""

import base64
import hashlib
import html
import json
import re
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any

from graphstat.commands import summary
from graphstat.commands.cost.answer import at_one_point
from graphstat.commands.views import in_view
from graphstat.pictures.page.amounts import Formulas, amounts_data
from graphstat.pictures.page.boxes import Boxes
from graphstat.pictures.page.calls import calls_data
from graphstat.pictures.page.clusters import Clusters
from graphstat.pictures.page.findings import MOST_CHECKED, Checks, islands_data
from graphstat.pictures.page.nodes import NodeColumns
from graphstat.pictures.page.rows import Rows
from graphstat.pictures.page.sections import cost_section, fusions_table, overview_section
from graphstat.program import Program
from graphstat.render.cells import printable
from graphstat.version import __version__

_FOLDER = Path(__file__).parent
_IMPORT = re.compile(r'(?m)^import \{[^}]*\} from "\./(\w+)\.js";\n')


def html_page(file: Program) -> str:
    script = _script()
    return Template((_FOLDER / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(printable(Path(file.graph.file).name or file.graph.file)),
        version=__version__,
        style=(_FOLDER / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_script_safe(page_data(file)),
    )


def page_data(file: Program) -> dict[str, Any]:
    """It is about the model view. Clusters are of the optimized view, and findings of the file unless that is large."""
    model = in_view(file, "model")
    costs = at_one_point(model)  # first, so that its diagnostics are about its own shapes
    boxes = Boxes(model)
    rows = Rows(model, boxes.order)
    as_run = _as_run(file, model)
    clusters = Clusters(as_run, rows)
    is_large = sum(len(nodes) for _, nodes in file.graph.bodies()) > MOST_CHECKED
    checks, islands = Checks(file, as_run, rows, is_large=is_large), islands_data(file, rows)
    if not is_large:
        rows.add_gone()
    amounts = amounts_data(rows)  # now that no more rows are added
    formulas, columns = Formulas(rows, costs, amounts), NodeColumns(rows, clusters.shapes).data()
    return {
        "overview": overview_section(summary.answer(file), costs, rows, formulas, boxes.diagnostics),
        "cost": cost_section(costs, rows, formulas),
        "sizes": formulas.data,
        "weightsTitle": costs.weights_title,
        "findings": checks.findings,
        "targets": checks.targets,
        "islands": islands,
        "clusters": clusters.data | {"fusions": fusions_table(costs, rows)},
        "blockers": clusters.blockers,
        "boxes": boxes.data,
        "nodes": {**columns, **calls_data(rows), "amounts": amounts, "hasAllGone": not (is_large and model.view)},
    }


def _as_run(file: Program, model: Program) -> Program:
    """Where the file view has the model behind calls, its clusters and its verdicts would not be the model's."""
    is_behind_calls = file.selection.view == "file" and model.calls_in_file
    return replace(file, selection=replace(file.selection, view=None)) if is_behind_calls else file


def _script() -> str:
    """The modules as one script, each after those that it imports. So no two may declare the same name."""
    texts: dict[str, str] = {}

    def add(module: str) -> None:
        if module not in texts:
            text = (_FOLDER / f"script/{module}.js").read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            texts[module] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))

    add("main")
    return "".join(texts.values())


def _script_safe(data: dict[str, Any]) -> str:
    """With no `<`, nothing in it can end its element."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False).replace("<", "\\u003c")
