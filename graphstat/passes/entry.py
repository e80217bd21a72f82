"""Which function is the model, in a file with no signature."""

from graphstat.graph.calls import find_function
from graphstat.ir.graph import Graph, SavedFunction

_LIKELIEST = ("__call__", "serve", "call", "_default_save_signature")


def saved_function(graph: Graph, name: str | None) -> SavedFunction | None:
    """The one of this name, else the likeliest."""
    if name is None:
        return next(iter(_candidates(graph)), None)
    captures = next((saved.captures for saved in graph.saved_functions if saved.name == name), ())
    return SavedFunction(name, find_function(graph, name).name, captures)


def other_functions(graph: Graph, chosen: SavedFunction) -> list[str]:
    others = [saved.name for saved in _candidates(graph) if saved.name != chosen.name]
    called = _called(graph) if others else ()
    return [name for name in dict.fromkeys(others) if name not in called]


def _called(graph: Graph) -> set[str]:
    return {callee for _, nodes in graph.bodies() for node in nodes for callee in graph.callees(node)}


def _candidates(graph: Graph) -> list[SavedFunction]:
    """The likeliest first."""
    library = graph.function_by_name
    if graph.entry_function:  # its reader has ranked them
        return list(graph.saved_functions)
    if not graph.nodes:  # a library on its own
        called = _called(graph)
        ranked = sorted(graph.functions, key=lambda function: (function.name in called, -len(function.nodes)))
        return [SavedFunction(function.name, function.name, ()) for function in ranked]

    def penalties(saved: SavedFunction) -> tuple[object, ...]:
        """A trace for training differs from that for inference by its dropout."""
        function = library[saved.name]
        has_no_inputs = len(function.arguments) <= len(saved.captures)
        likeliness = _LIKELIEST.index(saved.path) if saved.path in _LIKELIEST else len(_LIKELIEST)
        draws_numbers = any("Random" in node.op for node in function.nodes)
        return has_no_inputs, likeliness, saved.path.count("."), draws_numbers, not saved.captures

    def is_public(path: str) -> bool:
        return path in _LIKELIEST or "._" not in f".{path}".replace(".__call__", "")

    return sorted((own for own in graph.saved_functions if own.name in library and is_public(own.path)), key=penalties)
