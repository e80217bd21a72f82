"""The commands that find, trace, compare and check. Each imports its command when it runs."""

from enum import StrEnum
from typing import Annotated

import typer

from graphstat.cli.options import Clusters, File, Inputs, Reader, Select, Within
from graphstat.commands.views import as_chosen, in_view
from graphstat.diagnostics import diagnostic
from graphstat.errors import GraphstatError
from graphstat.program import Program
from graphstat.reports.report import Report

Match = StrEnum("Match", ["name", "structure"])
_MATCH_HELP = "structure pairs nodes that were only renamed. [default: name, or structure for HLO]"
_LIMIT_HELP = "The most that nodes, parameters, flops, multiply_adds, peak_bytes or clusters may grow by, or be."
_TARGET_HELP = "What keeps the model from xla, cpu, gpu, tflite, tflite-int8, onnx or tfjs? Or a .tflite from micro?"


def nodes(file: File, select: Select, how: Clusters, reader: Reader) -> Report:
    """Which nodes match?

    \b
    graphstat nodes model.pbtxt --name '*logits*'
    graphstat nodes model.pbtxt --upstream-of probabilities --op Placeholder
    """
    from graphstat.commands.nodes import answer, report

    return report(answer(reader.program(file, "file", select, how)))


def show(
    file: File,
    node: Annotated[str, typer.Argument(metavar="NODE", help="As x, x:0 or ^x.")],
    within: Within,
    reader: Reader,
    values: Annotated[int, typer.Option(min=0, max=10**7, metavar="N", help="How many of a constant's values.")] = 16,
) -> Report:
    """Everything about one node.

    \b
    graphstat show model.pbtxt conv1/Conv2D
    """
    from graphstat.commands.show import answer, report

    return report(answer(reader.program(file, "file", within), node), values)


def path(
    file: File,
    start: Annotated[str, typer.Argument(metavar="FROM", help="The node to start at.")],
    end: Annotated[str, typer.Argument(metavar="TO", help="The node to reach.")],
    within: Within,
    reader: Reader,
) -> Report:
    """How does one node reach another? Exit 1 if it doesn't.

    \b
    graphstat path model.pbtxt images probabilities
    """
    from graphstat.commands.path import answer, report

    return report(answer(reader.program(file, "file", within), start, end))


def functions(file: File, within: Within, reader: Reader) -> Report:
    """What is in the library, and who calls what?

    \b
    graphstat functions saved_model/
    """
    from graphstat.commands.functions import answer, report

    return report(answer(reader.program(file, "file", within)))


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The graph before.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The graph after.")],
    within: Within,
    inputs: Inputs,
    how: Clusters,
    reader: Reader,
    ignore_attr: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Don't compare such attrs.")] = None,
    match: Annotated[Match | None, typer.Option(help=_MATCH_HELP)] = None,
    weights: Annotated[bool, typer.Option("--weights", help="Compare the values of the variables too.")] = False,
    limit: Annotated[list[str] | None, typer.Option(metavar="MEASURE=+5%", help=_LIMIT_HELP)] = None,
    totals: Annotated[bool, typer.Option("--totals", help="Give the totals even of large or equal models.")] = False,
    depth: Annotated[int | None, typer.Option(min=1, metavar="N", help="Levels of scope. [default: layers]")] = None,
) -> Report:
    """What changed? Exit 1 if anything did, or with --limit, if a total is over its limit.

    \b
    graphstat diff before.pbtxt after.pbtxt --ignore-attr '_*'
    graphstat diff old_model/ new_model/ --match structure --weights
    graphstat diff old_model/ new_model/ --limit flops=+5% --limit clusters=+0 --format markdown
    """
    from graphstat.analyses.weights.stored import stored_at
    from graphstat.commands.diff.answer import DiffOptions, answer, of_checkpoints
    from graphstat.commands.diff.report import report
    from graphstat.formats.checkpoint.paths import named_checkpoint

    if old == new == "-":
        raise GraphstatError("Only one of the two graphs can come from standard input.")
    if named_checkpoint(old) or named_checkpoint(new):
        if limit or not weights:
            raise GraphstatError("A checkpoint has no graph, so only its values can be compared: use --weights alone.")
        return report(of_checkpoints(stored_at(old, reader.read), stored_at(new, reader.read)), old, new)
    limits = {own.partition("=")[0].strip(): own.partition("=")[2] for own in limit or ()}
    if len(limits) < len(limit or ()):
        raise GraphstatError("Give one --limit for each measure.")
    before, after = (reader.program(file, None, within, how, inputs) for file in (old, new))
    found = answer(before, after, DiffOptions(ignore_attr or (), match and match.value, weights, limits, totals, depth))
    reader.programs[:] = (
        in_view(own, "model") if found.is_across_conversion else as_chosen(own) for own in (before, after)
    )
    return report(found, old, new, with_totals=totals)


def check(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Graph files or SavedModel folders.")],
    within: Within,
    inputs: Inputs,
    reader: Reader,
    asked: Annotated[list[str] | None, typer.Option("--for", metavar="TARGET", help=_TARGET_HELP)] = None,
    opset: Annotated[int | None, typer.Option(metavar="N", help="With --for onnx. [default: 18]")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
) -> Report:
    """What is wrong with this graph? Exit 1 on an error.

    \b
    graphstat check model.pbtxt --strict
    graphstat check saved_model/ --for tflite
    graphstat check saved_model/ --for onnx --opset 13
    graphstat check model.tflite --for micro
    """
    from graphstat.commands.check import examine, report, targets
    from graphstat.commands.findings import finding

    if len(set(asked or ())) > 1:
        raise GraphstatError("--for takes one target. Run check once for each.")
    target = asked[0] if asked else None
    checked_opset = targets.chosen_opset(target, opset)
    results, diagnostics, view = [], [], within.view or ("model" if within.fetch or target else "file")
    converted = 0
    for file in files:
        try:
            graph = reader.read(file)
        except GraphstatError as error:
            if len(files) == 1:
                raise
            results.append((file, [finding("unreadable", None, None, str(error).split("\n")[0])]))
            diagnostics.append(diagnostic("fault", results[-1][1][0].message))
        else:
            findings, own_diagnostics = examine(Program(graph, within.selection(), inputs.options()), target, opset)
            results.append((file, list(findings)))
            converted += bool(graph.schedules)
            diagnostics += [own._replace(file=file) for own in (*graph.diagnostics, *own_diagnostics)]
    diagnostics += targets.checked_against(target, checked_opset, is_converted=converted == len(files))
    checked = report(results, diagnostics, strict=strict, target=target)
    return checked._replace(facts={"view": view, **checked.facts})


def scan(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, or folders to search.")],
    reader: Reader,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes. [default: all cores]")] = None,
) -> Report:
    """Which of these hundreds of dumps is the one I want?

    \b
    graphstat scan dumps/ --top 5
    """
    from graphstat.commands.scan import report, scan

    return report(scan(*paths, processes=jobs, **reader.load_options))


COMMANDS = (nodes, show, path, functions, diff, check, scan)
