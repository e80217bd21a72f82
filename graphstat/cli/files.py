"""The commands that write a file: a picture, a page or a graph. Each imports its command when it runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from graphstat.cli.artifact import Artifact, require_safe_target
from graphstat.cli.options import Clusters, File, Inputs, Reader, Select, Within
from graphstat.diagnostics import diagnostic
from graphstat.errors import GraphstatError

DrawBy = StrEnum("DrawBy", ["scope", "cluster", "node"])
_IS_TEXT = {".pbtxt": True, ".txtpb": True, ".pb": False}
_OUT = ("--output", "-o")
_FORMATS = {".svg": "svg", ".png": "png", ".dot": "dot", ".gv": "dot"}


def draw(
    file: File,
    select: Select,
    how: Clusters,
    reader: Reader,
    output: Annotated[str, typer.Option(*_OUT, metavar="OUT", help="A .svg, .png or .dot file, or - for DOT.")] = "-",
    by: Annotated[DrawBy | None, typer.Option(help="A box for each of these.")] = None,
    depth: Annotated[int | None, typer.Option(min=1, metavar="N", help="Levels of scope. [default: what fits]")] = None,
    every_arrow: Annotated[bool, typer.Option("--all", help="Keep every arrow between folded boxes.")] = False,
    max_boxes: Annotated[int, typer.Option(min=1, metavar="N", help="Refuse a drawing with more.")] = 400,
) -> Artifact:
    """Show me the graph, folded to a size that can be read.

    \b
    graphstat draw model.pbtxt -o model.svg
    graphstat draw model.pbtxt --by cluster -o clusters.png
    graphstat draw model.pbtxt --upstream-of logits --hops 3 -o logits.dot
    """
    from graphstat.commands.draw import answer
    from graphstat.pictures.dot import require_layout, to_dot, to_image

    require_safe_target(output, file)
    kind = "dot" if output == "-" else _FORMATS.get(Path(output).suffix.lower())
    if kind is None:
        raise GraphstatError(f"{output}: the name must end in .svg, .png or .dot, to say which to write.")
    if kind != "dot":
        require_layout()
    program = reader.program(file, "optimized" if by == "cluster" else "model", select, how)
    drawing = answer(program, by, depth, every_arrow, max_boxes)
    content = to_dot(drawing).encode() if kind == "dot" else to_image(to_dot(drawing), kind)
    return Artifact(output, content, [*program.graph.diagnostics, *drawing.diagnostics])


def report(
    file: File,
    output: Annotated[str, typer.Option(*_OUT, metavar="OUT.html", help="The page to write, or - to print it.")],
    inputs: Inputs,
    how: Clusters,
    within: Within,
    reader: Reader,
) -> Artifact:
    """Give me one page to explore and to send to a colleague.

    \b
    graphstat report model.pbtxt -o model.html
    """
    from graphstat.pictures.dot import INSTALL_HINT, can_lay_out
    from graphstat.pictures.page import html_page

    require_safe_target(output, file)
    program = reader.program(file, None, within, how, inputs)
    diagnostics = list(program.graph.diagnostics)
    if not can_lay_out():
        diagnostics.append(diagnostic("plain-rows", INSTALL_HINT))
    return Artifact(output, html_page(program).encode(), diagnostics)


def extract(
    file: File,
    output: Annotated[str, typer.Option(*_OUT, metavar="OUT", help="A .pbtxt or .pb file, or - to print text.")],
    select: Select,
    how: Clusters,
    inputs: Inputs,
    reader: Reader,
    strip: Annotated[bool, typer.Option("--strip", help="Drop the weights and other data.")] = False,
) -> Artifact:
    """Give me this view or selection as a GraphDef of its own.

    \b
    graphstat extract saved_model/ -o model.pbtxt --strip
    graphstat extract model.pb --upstream-of logits --hops 3 -o part.pb
    """
    from graphstat.commands.extract import answer
    from graphstat.formats.write import to_bytes

    require_safe_target(output, file)
    as_text = output == "-" or _IS_TEXT.get(Path(output).suffix.lower())
    if as_text is None:
        raise GraphstatError(f"{output}: the name must end in .pbtxt or .pb, to say which to write.")
    program = reader.program(file, None, select, how, inputs)
    graph = answer(program, strip=strip)
    return Artifact(output, to_bytes(graph, as_text=as_text), [*program.graph.diagnostics, *graph.diagnostics])


COMMANDS = (draw, report, extract)
