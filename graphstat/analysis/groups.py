"""The groups that `--by` puts nodes in."""

from collections.abc import Callable
from typing import TypeAlias

from graphstat.analysis.selection import Selection
from graphstat.dataflow import Dataflows
from graphstat.errors import GraphstatError
from graphstat.model.attrs import dtype_name
from graphstat.model.graph import Node
from graphstat.registry.ops import attr

Grouper: TypeAlias = Callable[[str | None, Node], str | None]
"""From a function's name and one of its nodes to a group. None is "no scope", "no device" and so on."""


def scope_of(name: str, depth: int) -> str | None:
    """The first parts of the name, short of its last."""
    return "/".join(name.split("/", depth)[:-1]) or None


def require_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise GraphstatError(f"{option} must be one of {', '.join(choices)}, not {value}.")


def grouper(flows: Dataflows, by: str, depth: int, selection: Selection, notes: list[str]) -> Grouper:
    if depth < 1:
        raise GraphstatError("The depth must be at least 1.")
    if by == "cluster":
        return cluster_grouper(flows, selection, notes)[0]
    groupers: dict[str, Grouper] = {
        "op": lambda function, node: node.op,
        "node": lambda function, node: node.name,
        "scope": lambda function, node: scope_of(node.name, depth),
        "device": lambda function, node: node.device or None,
        "dtype": lambda function, node: _dtype(flows, node),
        "function": lambda function, node: function,
    }
    return groupers[by]


def cluster_grouper(flows: Dataflows, selection: Selection, notes: list[str]) -> tuple[Grouper, list[str]]:
    """By the clusters that `clusters` would print. Also their names."""
    from graphstat.analysis.clusters import find_clusters  # slow to import

    clustering = find_clusters(flows.graph, function=selection.function, signature=selection.signature)
    notes += [note for note in clustering.notes if note not in notes]
    bodies = {cluster.function: cluster.name for cluster in clustering.clusters if cluster.function}

    def cluster_of(function: str | None, node: Node) -> str | None:
        return clustering.cluster_of.get(node.name) if function == clustering.function else bodies.get(function or "")

    return cluster_of, [cluster.name for cluster in clustering.clusters]


def _dtype(flows: Dataflows, node: Node) -> str | None:
    """The type that the node computes in, else that of its first output."""
    outputs = flows.catalog.ports(node).outputs.dtypes
    return dtype_name(attr(node, "T")) or dtype_name(attr(node, "dtype")) or (outputs[0].name if outputs else None)
