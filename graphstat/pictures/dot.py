"""A Drawing in Graphviz's language, and laid out as SVG or PNG. The only user of pygraphviz, which is an extra.

Ids are made up, so text from the file is only ever an escaped label.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count

from graphstat.analyses.boxes.labels import arrow_text
from graphstat.analyses.clusters.clustering import cluster_order
from graphstat.commands.draw import Box, Drawing
from graphstat.errors import GraphstatError
from graphstat.ir.shape import format_dims
from graphstat.render.cells import printable
from graphstat.reports import words

_FILLS = ("#bfdbfe", "#bbf7d0", "#fde68a", "#ddd6fe", "#a5f3fc", "#fbcfe8", "#d9f99d", "#fed7aa")
_OTHER_FILL, _NO_FILL = "#cbd5e1", "#f1f5f9"
_OBSTACLE_FILL, _OBSTACLE_LINE = "#fff1f2", "#dc2626"
_OBSTACLE = f'fillcolor="{_OBSTACLE_FILL}", color="{_OBSTACLE_LINE}", penwidth=2.5'
_FRAME = 'labeljust=l; style=rounded; color="#cbd5e1"; fontcolor="#475569";'
_MAX_LINE = 44
_MAIN_OPS = 3
_MANY_ARROWS = 250  # past this, a quick layout is worth more than a tidy one
INSTALL_HINT = "Install it with: pip install 'pygraphviz>=2'"


def to_dot(drawing: Drawing) -> str:
    sizes = Counter[str]()
    for box in drawing.boxes:
        sizes.update({box.colour: box.nodes} if box.colour else {})
    largest = sorted((name for name, _ in sizes.most_common(len(_FILLS))), key=cluster_order)
    fills = dict(zip(largest, _FILLS, strict=False))
    lines = [
        "digraph {",
        'graph [fontname="Helvetica", fontsize=10, nodesep=0.25, ranksep=0.3, pad=0.2, newrank=true];',
        *(["graph [nslimit=5, mclimit=0.5];"] if len(drawing.arrows) > _MANY_ARROWS else []),
        'node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=10, color="#64748b", height=0.3];',
        'edge [fontname="Helvetica", fontsize=8, color="#64748b", fontcolor="#475569", arrowsize=0.6];',
    ]
    statements = []
    for number, box in enumerate(drawing.boxes):
        fill = fills.get(box.colour, _OTHER_FILL) if box.colour else _NO_FILL
        look = _OBSTACLE if box.is_obstacle else f'fillcolor="{fill}"'
        look += ", peripheries=2" if box.repeats > 1 else ""
        statement = f"n{number} [label={_quoted(_box_lines(box))}, tooltip={_tooltip(box.title)}, {look}];"
        statements.append((box.frames, statement))
    lines += _in_frames(statements, "", count())
    for arrow in drawing.arrows:
        look = ", style=dashed" if arrow.is_control else ", penwidth=2" if arrow.count >= 10 else ""
        text = arrow_text(arrow.count, arrow.is_control, arrow.dims)
        label = _quoted([text and f" {text}"])
        lines.append(f"n{arrow.source} -> n{arrow.target} [label={label}{look}];")
    return "\n  ".join([*lines, *_legend(drawing, fills, len(sizes) - len(fills))]) + "\n}\n"


def _in_frames(statements: list[tuple[tuple[str, ...], str]], outer: str, numbers: Iterator[int]) -> Iterator[str]:
    """Each statement comes with the frames that it is in, beyond the outer one."""
    framed = defaultdict(list)
    for frames, statement in statements:
        if frames:
            framed[frames[0]].append((frames[1:], statement))
        else:
            yield statement
    for frame, inner in framed.items():
        label = _quoted([frame.removeprefix(f"{outer}/")], 2 * _MAX_LINE)
        yield f"subgraph cluster{next(numbers)} {{ label={label}; tooltip={_tooltip(frame)}; {_FRAME}"
        yield from _in_frames(inner, frame, numbers)
        yield "}"


def _box_lines(box: Box) -> list[str]:
    title = box.title.removeprefix(f"{box.frames[-1]}/") if box.frames else box.title
    if box.op is not None or box.nodes == 1:
        weights = " ".join(map(format_dims, box.weights[:_MAIN_OPS]))
        op = f"{box.op or next(iter(box.ops))} {weights}".strip()
        return list(filter(None, [title or '""', op, box.remark]))
    ops = [op if nodes == 1 else f"{op} {nodes:,}" for op, nodes in list(box.ops.items())[:_MAIN_OPS]]
    while len(ops) > 1 and len(", ".join(ops)) > _MAX_LINE - 6:
        ops.pop()
    if len(box.ops) > len(ops):
        ops.append("…")
    size = words.counted(box.nodes, "node")
    if box.repeats > 1:
        size = f"{box.repeats:,} \N{MULTIPLICATION SIGN} alike, {size}"
    lines = [*re.split("(?<= …) ", title, maxsplit=1), size, ", ".join(ops)]
    return lines + box.remark.split("; ") if box.remark else lines


def _legend(drawing: Drawing, fills: dict[str, str], others: int) -> list[str]:
    keys = list(fills.items())
    keys += [(words.counted(others, f"other {drawing.coloured_by}"), _OTHER_FILL)] if others else []
    if keys and any(box.colour is None and not box.is_obstacle for box in drawing.boxes):
        keys.append((f"no {drawing.coloured_by}", _NO_FILL))
    cells = [f'<td bgcolor="{fill}">{html.escape(_shown(text, _MAX_LINE + 10))}</td>' for text, fill in keys]
    if any(box.is_obstacle for box in drawing.boxes):
        cells.append(f'<td bgcolor="{_OBSTACLE_FILL}" border="2" color="{_OBSTACLE_LINE}">keeps clusters apart</td>')
    title = [f"<td>Legend: the {drawing.coloured_by} of most nodes</td>"] if cells else []
    remark = [f"<td>{drawing.arrows_left_out:,} more arrows are left out</td>"] if drawing.arrows_left_out else []
    rows = "".join(f"<tr>{cell}</tr>" for cell in [*title, *cells, *remark])
    return [f'legend [shape=plain, style="", fontsize=9, label=<<table border="0">{rows}</table>>];'] if rows else []


def _shown(text: str, width: int) -> str:
    """Graphviz gives a meaning to backslashes in every kind of label."""
    text = printable(text)
    cut = text if len(text) <= width else f"{text[: width // 4]}…{text[-(3 * width // 4) :]}"
    return cut.replace("\\", "\\\\")


def _quoted(lines: list[str], width: int = _MAX_LINE) -> str:
    return '"' + "\\n".join(_shown(line, width).replace('"', '\\"').replace("&", "&amp;") for line in lines) + '"'


def _tooltip(text: str) -> str:
    """Graphviz undoes a tooltip's backslashes twice."""
    return _quoted([printable(text).replace("\\", "\\\\")], 500)


def can_lay_out() -> bool:
    return find_spec("pygraphviz") is not None


def require_layout() -> None:
    if not can_lay_out():
        raise GraphstatError(f"SVG and PNG need pygraphviz, which is the extra [draw]; DOT doesn't. {INSTALL_HINT}")


def to_image(dot: str, image_format: str) -> bytes:
    require_layout()
    try:
        import pygraphviz

        graph = pygraphviz.AGraph(string=dot, strict=False)
        if image_format == "png":
            graph.graph_attr.update(dpi=120, size="100,100")  # in inches: cairo refuses a much larger picture
        return bytes(graph.draw(format=image_format, prog="dot"))
    except (ImportError, OSError, ValueError) as error:
        raise GraphstatError(f"Graphviz couldn't lay the drawing out: {error}. Try a .dot file.") from None
