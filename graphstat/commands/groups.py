"""The groups that `--by` puts nodes in."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from graphstat.errors import require_depth
from graphstat.graph.scopes import outer_scope
from graphstat.ir.attrs import dtype_name
from graphstat.ir.graph import Node
from graphstat.ops.ops import attr
from graphstat.program import Program
from graphstat.reports.report import Column

Grouper: TypeAlias = Callable[[str | None, Node], str | None]
"""From a function's name and one of its nodes to a group. None is "no scope", "no device" and so on."""

_NO_GROUP = {"scope": "(top level)", "cluster": "(unclustered)", "function": "(main graph)"}


def grouper(program: Program, by: str, depth: int) -> Grouper:
    require_depth(depth)
    parts = program.graph.sections if by == "section" else ()
    labels = [(part, f"{part.number} {part.title or ''}".strip()) for part in parts]
    sections = {name: label for part, label in labels for name in part.nodes | part.functions}
    groupers: dict[str, Grouper] = {
        "op": lambda function, node: node.op,
        "node": lambda function, node: node.name,
        "scope": lambda function, node: outer_scope(program.scope_of(function, node), depth),
        "device": lambda function, node: node.device or None,
        "dtype": lambda function, node: computing_dtype(program, node),
        "cluster": program.cluster_of,
        "function": lambda function, node: function,
        "dialect": lambda function, node: node.op.partition(".")[0] if "." in node.op else None,
        "section": lambda function, node: sections.get(function or node.name),
    }
    return groupers[by]


def group_column(by: str) -> Column:
    return Column(by, value=lambda row: row.group, missing=_NO_GROUP.get(by, "(none)"))


def computing_dtype(program: Program, node: Node) -> str | None:
    """The type that the node computes in, else that of its first output."""
    outputs = program.flows.catalog.ports(node).outputs.dtypes
    # Where a file states the types, the default of a like op of TensorFlow's is not this node's.
    given = partial(attr, node) if node.result_types is None else node.attrs.get
    return dtype_name(given("T")) or dtype_name(given("dtype")) or (outputs[0].name if outputs else None)
