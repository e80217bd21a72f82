"""The commands that find, trace, compare and check. Each imports its analysis when it runs."""

from typing import Annotated

import typer

from graphstat.cli.options import File, ForSignature, InFunction, Reader, Select
from graphstat.cli.progress import status
from graphstat.errors import GraphstatError
from graphstat.reports.report import Report


def nodes(file: File, select: Select, reader: Reader) -> Report:
    """Which nodes match?

    \b
    graphstat nodes model.pbtxt --name '*logits*'
    graphstat nodes model.pbtxt --upstream-of probabilities --op Placeholder
    """
    from graphstat.analysis.nodes import list_nodes
    from graphstat.reports.nodes import nodes_report

    return nodes_report(list_nodes(reader.load(file), select.selection()))


def show(
    file: File,
    node: Annotated[str, typer.Argument(metavar="NODE", help="As x, x:0 or ^x.")],
    reader: Reader,
    function: InFunction = None,
    signature: ForSignature = None,
    values: Annotated[int, typer.Option(min=0, max=10**7, metavar="N", help="How many of a constant's values.")] = 16,
) -> Report:
    """Everything about one node.

    \b
    graphstat show model.pbtxt conv1/Conv2D
    """
    from graphstat.analysis.show import show_node
    from graphstat.reports.nodes import show_report

    return show_report(show_node(reader.load(file), node, function=function, signature=signature), values)


def path(
    file: File,
    start: Annotated[str, typer.Argument(metavar="FROM", help="The node to start at.")],
    end: Annotated[str, typer.Argument(metavar="TO", help="The node to reach.")],
    reader: Reader,
    function: InFunction = None,
    signature: ForSignature = None,
) -> Report:
    """How does one node reach another? Exit 1 if it doesn't.

    \b
    graphstat path model.pbtxt images probabilities
    """
    from graphstat.analysis.path import find_path
    from graphstat.reports.nodes import path_report

    return path_report(find_path(reader.load(file), start, end, function=function, signature=signature))


def functions(file: File, reader: Reader, function: InFunction = None, signature: ForSignature = None) -> Report:
    """What is in the library, and who calls what?

    \b
    graphstat functions saved_model/
    """
    from graphstat.analysis.functions import list_functions
    from graphstat.reports.functions import functions_report

    return functions_report(list_functions(reader.load(file), function=function, signature=signature))


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The graph before.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The graph after.")],
    reader: Reader,
    ignore_attr: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Don't compare such attrs.")] = None,
    function: InFunction = None,
    signature: ForSignature = None,
) -> Report:
    """What changed? Exit 1 if anything did.

    \b
    graphstat diff before.pbtxt after.pbtxt --ignore-attr '_*'
    """
    from graphstat.analysis.diff import diff_graphs
    from graphstat.reports.diff import diff_report

    if old == new == "-":
        raise GraphstatError("Only one of the two graphs can come from standard input.")
    answer = diff_graphs(
        reader.load(old), reader.load(new), ignore_attrs=ignore_attr or (), function=function, signature=signature
    )
    return diff_report(answer, old, new)


def check(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Graph files or SavedModel folders.")],
    reader: Reader,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    function: InFunction = None,
    signature: ForSignature = None,
) -> Report:
    """What is wrong with this graph? Exit 1 on an error.

    \b
    graphstat check model.pbtxt --strict
    """
    from graphstat.analysis.check import check as check_graph
    from graphstat.checks.findings import finding
    from graphstat.reports.files import check_report

    results, notes = [], []
    for file in files:
        try:
            graph = reader.read(file)
        except GraphstatError as error:
            if len(files) == 1:
                raise
            results.append((file, [finding("unreadable", None, None, str(error).split("\n")[0])]))
            notes.append(results[-1][1][0].message)
        else:
            results.append((file, list(check_graph(graph, function=function, signature=signature))))
            notes += [f"{file}: {note}" for note in graph.notes]
    return check_report(results, notes, strict=strict)


def scan(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, or folders to search.")],
    reader: Reader,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many processes. [default: all cores]")
    ] = None,
) -> Report:
    """Which of these hundreds of dumps is the one I want?

    \b
    graphstat scan dumps/ --top 5
    """
    from graphstat.analysis.scan import scan as scan_paths
    from graphstat.reports.files import scan_report

    return scan_report(
        scan_paths(*paths, processes=jobs, progress=status.update, tags=reader.tag_set, max_bytes=reader.max_bytes)
    )


COMMANDS = (nodes, show, path, functions, diff, check, scan)
