"""The commands that describe a graph. Each imports its analysis when it runs, so that none pays for the others."""

from enum import StrEnum
from typing import Annotated

import typer

from graphstat.cli.options import Clusters, Depth, File, ForSignature, InFunction, Inputs, Reader, Select, read_op_list
from graphstat.reports.report import Report

OpsBy = StrEnum("OpsBy", ["scope", "device", "dtype", "cluster", "function"])
CostBy = StrEnum("CostBy", ["op", "scope", "cluster", "node"])
Notation = StrEnum("Notation", ["plain", "mlir"])


def summary(file: File, reader: Reader, function: InFunction = None, signature: ForSignature = None) -> Report:
    """What is this model? Size, inputs, outputs, parameters, devices and top ops.

    \b
    graphstat model.pbtxt
    graphstat summary saved_model/ --json
    """
    from graphstat.analysis.summary import summarize
    from graphstat.reports.summary import summary_report

    return summary_report(summarize(reader.load(file), function=function, signature=signature))


def ops(
    file: File,
    select: Select,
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
    """
    from graphstat.analysis.ops import count_ops
    from graphstat.reports.ops import ops_report

    allowed, denied = read_op_list(allow), read_op_list(deny)
    return ops_report(count_ops(reader.load(file), select.selection(), by=by, depth=depth, allow=allowed, deny=denied))


def clusters(
    file: File,
    how: Clusters,
    reader: Reader,
    detail: Annotated[bool, typer.Option("--detail", help="Add devices, boundary tensors and reasons.")] = False,
    function: InFunction = None,
    signature: ForSignature = None,
) -> Report:
    """What did XLA cluster, or what will it?

    \b
    graphstat clusters mark_for_compilation.pbtxt
    graphstat clusters model.pbtxt --target cpu --detail
    """
    from graphstat.analysis.clusters import find_clusters
    from graphstat.reports.clusters import clusters_report

    options = how.options()
    answer = find_clusters(reader.load(file), options, detail=detail, function=function, signature=signature)
    return clusters_report(answer)


def why(
    file: File,
    node: Annotated[str, typer.Argument(metavar="NODE", help="A node, or a cluster such as cluster_0.")],
    how: Clusters,
    reader: Reader,
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="Another node or cluster.")] = None,
    function: InFunction = None,
    signature: ForSignature = None,
) -> Report:
    """Why is this node unclustered? Why are these two nodes, or clusters, apart?

    \b
    graphstat why model.pbtxt dropout/random_uniform
    graphstat why model.pbtxt cluster_0 cluster_1
    """
    from graphstat.analysis.why import explain
    from graphstat.reports.clusters import why_report

    options = how.options()
    return why_report(explain(reader.load(file), node, other, options, function=function, signature=signature))


def shapes(
    file: File,
    inputs: Inputs,
    select: Select,
    reader: Reader,
    recorded: Annotated[bool, typer.Option("--recorded", help="Only the shapes that the file states.")] = False,
    notation: Annotated[Notation, typer.Option(help="mlir prints tensor<?x3xf32>.")] = Notation.plain,
) -> Report:
    """What dtype and shape has each tensor?

    \b
    graphstat shapes model.pbtxt --input images=1,224,224,3
    graphstat shapes model.pbtxt --recorded --notation mlir
    """
    from graphstat.analysis.shapes import list_shapes
    from graphstat.reports.shapes import shapes_report

    answer = list_shapes(reader.load(file), select.selection(), inputs.options(), recorded=recorded)
    return shapes_report(answer, recorded=recorded, mlir=notation == Notation.mlir)


def cost(
    file: File,
    inputs: Inputs,
    select: Select,
    reader: Reader,
    by: Annotated[CostBy, typer.Option(help="A row for each of these.")] = CostBy.op,
    depth: Depth = 1,
) -> Report:
    """Where are the parameters, bytes and FLOPs?

    \b
    graphstat cost saved_model/ --batch 32
    graphstat cost model.pbtxt --by scope --depth 2
    """
    from graphstat.analysis.cost import count_cost
    from graphstat.reports.cost import cost_report

    return cost_report(count_cost(reader.load(file), select.selection(), inputs.options(), by=by.value, depth=depth))


COMMANDS = (summary, ops, clusters, why, shapes, cost)
