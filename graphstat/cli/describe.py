"""The commands that describe a graph. Each imports its command when it runs, so that none pays for the others."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from graphstat.cli.options import Clusters, Depth, File, Inputs, Prediction, Reader, Select, Within, read_op_list
from graphstat.cli.progress import status
from graphstat.options import byte_count
from graphstat.reports.report import Report

OpsBy = StrEnum("OpsBy", ["scope", "device", "dtype", "cluster", "function", "dialect", "section"])
CostBy = StrEnum("CostBy", ["op", "scope", "cluster", "node", "dtype"])
WeightsBy = StrEnum("WeightsBy", ["scope", "dtype", "role"])
Notation = StrEnum("Notation", ["plain", "mlir"])


def summary(file: File, inputs: Inputs, within: Within, reader: Reader) -> Report:
    """What is this model? Size, inputs, outputs, parameters, devices and top ops.

    \b
    graphstat model.pbtxt
    graphstat summary saved_model/ --json
    """
    from graphstat.commands.summary import answer, report

    return report(answer(reader.program(file, None, within, inputs=inputs)))


def ops(
    file: File,
    select: Select,
    how: Clusters,
    reader: Reader,
    by: Annotated[OpsBy | None, typer.Option(help="Count within each of these.")] = None,
    depth: Depth = 1,
    allow: Annotated[str | None, typer.Option(metavar="LIST", help="A file of op names. Exit 1 on any other.")] = None,
    deny: Annotated[str | None, typer.Option(metavar="LIST", help="A file of op names. Exit 1 on any of them.")] = None,
) -> Report:
    """Which ops, how many, and where?

    \b
    graphstat ops model.pbtxt --by scope --depth 2
    graphstat ops saved_model/ --reachable --allow supported.txt
    graphstat ops passes.log --by section
    """
    from graphstat.commands.ops import answer, report

    reader.section = reader.section or ("all" if by == "section" else None)
    allowed, denied = read_op_list(allow), read_op_list(deny)
    program = reader.program(file, "optimized" if by == "cluster" else "file", select, how)
    return report(answer(program, by, depth, allowed, denied))


def clusters(
    file: File,
    how: Clusters,
    within: Within,
    inputs: Inputs,
    reader: Reader,
    detail: Annotated[bool, typer.Option("--detail", help="Add devices, boundary tensors and reasons.")] = False,
) -> Report:
    """What did XLA cluster, or what will it?

    \b
    graphstat clusters saved_model/ --target cpu --detail
    graphstat clusters dumps/
    """
    from graphstat.commands.clusters import answer, report

    return report(answer(reader.program(file, "optimized", within, how, inputs), detail=detail))


def why(
    file: File,
    how: Clusters,
    within: Within,
    reader: Reader,
    node: Annotated[
        str | None, typer.Argument(metavar="[NODE]", help="A node, or a cluster such as cluster_0.")
    ] = None,
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="Another node or cluster.")] = None,
) -> Report:
    """What should I change first? Why is this node unclustered? Why are these two apart?

    \b
    graphstat why model/
    graphstat why model.pbtxt dropout/random_uniform
    graphstat why model.pbtxt cluster_0 cluster_1
    """
    from graphstat.commands import blockers
    from graphstat.commands.why import answer, report

    program = reader.program(file, "optimized", within, how)
    return blockers.report(blockers.answer(program)) if node is None else report(answer(program, node, other))


def shapes(
    file: File,
    inputs: Inputs,
    select: Select,
    how: Prediction,
    reader: Reader,
    recorded: Annotated[bool, typer.Option("--recorded", help="Only the shapes that the file states.")] = False,
    notation: Annotated[Notation, typer.Option(help="mlir prints tensor<?x3xf32>.")] = Notation.plain,
) -> Report:
    """What dtype and shape has each tensor?

    \b
    graphstat shapes model.pbtxt --input images=1,224,224,3
    graphstat shapes model.pbtxt --recorded --notation mlir
    """
    from graphstat.commands.shapes import answer, report

    program = reader.program(file, "file", select, how, inputs)
    return report(answer(program, recorded=recorded), recorded=recorded, mlir=notation == Notation.mlir)


def cost(
    file: File,
    inputs: Inputs,
    select: Select,
    how: Clusters,
    reader: Reader,
    by: Annotated[CostBy, typer.Option(help="A row for each of these.")] = CostBy.op,
    depth: Depth = 1,
    fit: Annotated[str | None, typer.Option(metavar="SIZE", help="Find the largest batch or length that fits.")] = None,
) -> Report:
    """Where are the parameters, bytes and FLOPs?

    \b
    graphstat cost saved_model/ --batch 32
    graphstat cost model.pbtxt --by scope --depth 2
    graphstat cost saved_model/ --size length=64,128,512
    graphstat cost saved_model/ --fit 2GiB
    """
    from graphstat.commands.cost.report import report
    from graphstat.commands.cost.sweep import answer

    budget = None if fit is None else byte_count(fit, "--fit")
    program = reader.program(file, "optimized" if by == "cluster" else "model", select, how, inputs)
    return report(answer(program, by.value, depth, budget))


def weights(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A SavedModel, a checkpoint's prefix, or a frozen graph.")
    ],
    reader: Reader,
    name: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only tensors with such a name.")] = None,
    by: Annotated[WeightsBy | None, typer.Option(help="A total for each of these.")] = None,
    depth: Depth = 1,
) -> Report:
    """What is in the weights? Exit 1 if they have NaN, don't fit the graph, or aren't all there.

    \b
    graphstat weights saved_model/
    graphstat weights training/ckpt-12 --name '*kernel' --by scope
    """
    from graphstat.analyses.weights.stored import stored_at
    from graphstat.commands.weights import answer, report

    stored, histograms = stored_at(file, reader.read), sys.stdout.isatty() and by is None
    found = answer(stored, name or (), by and by.value, depth, histograms=histograms, progress=status.update)
    return report(found, file)


COMMANDS = (summary, ops, clusters, why, shapes, cost, weights)
