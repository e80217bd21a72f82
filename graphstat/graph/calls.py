"""Which functions a node runs, and how its inputs become their arguments."""

from dataclasses import replace
from typing import NamedTuple

from graphstat.model.attrs import AttrRef, Attrs, AttrValue, FunctionRef
from graphstat.model.graph import Function, Graph, Node
from graphstat.registry.families import CASES, IFS, PARTITIONED_CALLS, WHILES, XLA_LAUNCHES

# The attrs that name the functions, and the first input that is passed on.
_CALLERS: dict[str, tuple[tuple[str, ...], int]] = {
    **dict.fromkeys(PARTITIONED_CALLS | {"TPUPartitionedCall", "BatchFunction"}, (("f",), 0)),
    **dict.fromkeys(XLA_LAUNCHES, (("function",), 0)),
    **dict.fromkeys(IFS, (("then_branch", "else_branch"), 1)),
    **dict.fromkeys(CASES, (("branches",), 1)),
    **dict.fromkeys(WHILES, (("cond", "body"), 0)),
}
CALLING_OPS = frozenset(_CALLERS)
_CONDITIONALS_AND_LOOPS = IFS | CASES | WHILES


class Call(NamedTuple):
    function: Function
    attrs: Attrs
    first_input: int
    position: int = 0
    """Among the node's functions."""


def is_plain_call(graph: Graph, node: Node) -> bool:
    return node.op in PARTITIONED_CALLS or node.op in graph.function_by_name


def runs_functions(graph: Graph, node: Node) -> bool:
    """Whether the node is a plain call, a conditional or a loop."""
    return is_plain_call(graph, node) or node.op in _CONDITIONALS_AND_LOOPS


def calls(graph: Graph, node: Node) -> list[Call]:
    """The functions that take the node's inputs as their arguments. Empty if one of them is missing."""
    library = graph.function_by_name
    if node.op in library:
        return [Call(library[node.op], node.attrs, 0)]
    if node.op not in _CALLERS:
        return []
    keys, first_input = _CALLERS[node.op]
    values = [node.attrs.get(key) for key in keys]
    named = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
    refs = [ref for ref in named if isinstance(ref, FunctionRef) and ref.name in library]
    if len(refs) < len(named):
        return []
    return [Call(library[ref.name], ref.attrs, first_input, position) for position, ref in enumerate(refs)]


def instantiate(call: Call) -> Function:
    """A function that has attrs of its own, with the caller's values in place of them."""
    function = call.function
    given = {**function.spec.defaults, **call.attrs}

    def filled(value: AttrValue) -> AttrValue:
        if isinstance(value, FunctionRef):
            return FunctionRef(value.name, {key: filled(inner) for key, inner in value.attrs.items()})
        return given.get(value.name) if isinstance(value, AttrRef) else value

    nodes = (replace(node, attrs={key: filled(v) for key, v in node.attrs.items()}) for node in function.nodes)
    arguments = (
        replace(node, attrs={**node.attrs, "T": arg.dtype or given.get(arg.type_attr)})
        for node, arg in zip(function.arguments, function.spec.inputs, strict=True)
    )
    return replace(function, nodes=tuple(nodes), arguments=tuple(arguments))
