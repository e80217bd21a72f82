"""One self-contained page: page.html, page.css, script/, and the data that script/types.d.ts describes."""

import base64
import hashlib
import html
import json
import re
from pathlib import Path
from string import Template
from typing import Any

from graphstat.commands import check, summary
from graphstat.commands.cost.answer import at_one_point
from graphstat.commands.sizes import at_sizes
from graphstat.commands.views import as_chosen, in_view
from graphstat.pictures.page.boxes import Boxes
from graphstat.pictures.page.clusters import Clusters
from graphstat.pictures.page.nodes import Rows
from graphstat.pictures.page.sections import cost_section, findings_section, overview_section
from graphstat.program import Program
from graphstat.render.cells import printable
from graphstat.version import __version__

_FOLDER = Path(__file__).parent
_MOST_CHECKED = 20_000  # nodes. Checking all of a larger file would take a fifth of the time.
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
    clusters = Clusters(file, rows)
    is_large = sum(len(nodes) for _, nodes in file.graph.bodies()) > _MOST_CHECKED
    checked = model if is_large else as_chosen(file)
    return {
        "overview": overview_section(summary.answer(file), costs, rows, clusters, boxes.diagnostics),
        "cost": cost_section(costs),
        "atSizes": at_sizes(costs.sizes),
        "findings": findings_section(check.examine(checked)[0], checked.view_name),
        "clusters": clusters.data,
        "boxes": boxes.data,
        "nodes": rows.data(),
    }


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
