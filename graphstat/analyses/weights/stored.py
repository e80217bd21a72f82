"""The weights whose values a checkpoint, a graph or a live model holds."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from graphstat.analyses.weights.restoring import misfit, wanted_weights
from graphstat.analyses.weights.roles import as_in_graph
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.checkpoint import read_checkpoint
from graphstat.formats.checkpoint.paths import graph_beside, named_checkpoint, prefix_beside
from graphstat.formats.containers import container_of
from graphstat.formats.folders import graph_file
from graphstat.graph.calls import Dataflows
from graphstat.ir.attrs import one
from graphstat.ir.graph import Graph, Node
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight, WeightProblem
from graphstat.ops.families import VARIABLES
from graphstat.ops.ops import constant_of

_SMALLEST_BESIDE_VARIABLES = 1024  # bytes
_USES_A_VARIABLE = VARIABLES | {"ReadVariableOp", "ResourceGather"}
_HOLD_A_PROGRAM = ("XlaCallModule", "TRTEngineOp")
_COMPILED_IN = "Weights inside this {} can't be read."
WHERE_VALUES_ARE = "Give the SavedModel's folder, the .meta file or the checkpoint's prefix."
NO_VALUES = WeightProblem("error", "unread", "(variables)", f"Their values aren't in this file. {WHERE_VALUES_ARE}")


class Stored(NamedTuple):
    weights: Sequence[Weight] = ()
    diagnostics: Sequence[Diagnostic] = ()
    faults: Sequence[WeightProblem] = ()
    """Of weights that the model needs, and that can't be examined as the model would have them."""
    flows: Dataflows | None = None
    """Of the graph that uses them."""


def stored_at(path: str | os.PathLike[str], load: Callable[[str], Graph]) -> Stored:
    """`path` is a checkpoint, or what `load` reads."""
    named = named_checkpoint(os.fspath(path))
    if named is None:
        return stored_with(load(os.fspath(path)))
    checkpoint, file = read_checkpoint(named.prefix), graph_beside(named.prefix)
    flows = Dataflows(load(str(file)) if file else Graph(()))
    stored = _restored(checkpoint, flows, wanted_weights(flows))
    return stored._replace(diagnostics=[named.diagnostic, *stored.diagnostics]) if named.diagnostic else stored


def stored_with(graph: Graph) -> Stored:
    """Its constants and its variables."""
    flows, constants = Dataflows(graph), list(_constants(graph))
    if container_of(graph).has_shards and any(own.tensor.pieces is None for own in constants):
        raise GraphstatError(f"{graph.file}: {' '.join(graph.notes) or 'Its weight shards are not beside it.'}")
    variables = _variables(flows)
    stored = variables._replace(diagnostics=[*graph.diagnostics, *variables.diagnostics], flows=flows)
    if not variables.weights:
        return stored._replace(weights=constants, faults=[*stored.faults, *_compiled_in(graph)])
    floats = [own for own in constants if own.tensor.stands_for_floats and not own.tensor.is_one_value]
    floats = [own._replace(is_minor=(own.tensor.nbytes or 0) < _SMALLEST_BESIDE_VARIABLES) for own in floats]
    return stored._replace(weights=[*variables.weights, *floats])


def _compiled_in(graph: Graph) -> list[WeightProblem]:
    """For a model with no variables, whose weights are then likely to be there."""
    holders = [node for _, nodes in graph.bodies() for node in nodes if node.kind in _HOLD_A_PROGRAM]
    return [WeightProblem("error", "unread", own.name, _COMPILED_IN.format(own.op)) for own in holders]


def stored_in(variables: Sequence[Weight]) -> Stored:
    """Where a name says nothing or isn't alone, the attributes that lead to it tell which it is, or else a number."""
    counts, seen, weights = Counter(variable.name for variable in variables), Counter[str](), []
    for weight in variables:
        name = weight.name
        seen[name] += 1
        if name == "Variable" and weight.path:
            name = weight.path
        elif counts[name] > 1:
            name = f"{name} ({weight.path or seen[name]})"
        weights.append(weight._replace(name=name))
    return Stored(weights)


def _variables(flows: Dataflows) -> Stored:
    graph = flows.graph
    if graph.live_variables:
        return stored_in(graph.live_variables)
    if in_file := list(_global_variables(graph)):
        return Stored(in_file)
    wanted = wanted_weights(flows)
    if not (wanted or _uses_variables(flows)):
        return Stored()
    if (prefix := prefix_beside(graph_file(Path(graph.file)))) is None:
        return Stored(faults=[NO_VALUES])
    return _restored(read_checkpoint(prefix), flows, wanted)


def _restored(checkpoint: Sequence[Weight], flows: Dataflows, wanted: Mapping[str | None, Weight]) -> Stored:
    weights, is_guessed = as_in_graph(checkpoint, flows[None], wanted)
    tensors = {weight.key: weight.tensor for weight in checkpoint}
    faults = [fault for key, own in wanted.items() if (fault := misfit(own, tensors.get(key)))]
    diagnostics = [diagnostic("guessed-roles")] if is_guessed else []
    if wanted and tensors.keys().isdisjoint(wanted):
        diagnostics.append(diagnostic("foreign-checkpoint"))
    return stored_in(weights)._replace(diagnostics=diagnostics, faults=faults, flows=flows)


def _global_variables(graph: Graph) -> Iterator[Weight]:
    """The variables whose values are in the graph itself."""
    for node in graph.nodes:
        if node.kind == "GlobalVariable" and (tensor := one(node.attrs.get("value"), Tensor)):
            yield Weight(node.name, "other", tensor, node.name)


def _uses_variables(flows: Dataflows) -> bool:
    """A frozen graph may keep functions that nothing calls. A saved function is called from outside."""
    graph = flows.graph
    users = {name for name, nodes in graph.bodies() if any(node.kind in _USES_A_VARIABLE for node in nodes)}
    if not users or None in users or not graph.nodes or graph.saved_functions:
        return bool(users)
    return not users.isdisjoint(flows.reachable_functions(graph.nodes))


def _constants(graph: Graph) -> Iterator[Weight]:
    for function, nodes in graph.bodies():
        stated = Counter(map(_tensor_name, nodes))
        for node in nodes:
            tensor = constant_of(node)
            if tensor and tensor.size is not None:
                name = _tensor_name(node) if stated[_tensor_name(node)] == 1 else node.name
                yield Weight(f"{name}@{function}" if function else name, "constant", tensor, node.name, function)


def _tensor_name(node: Node) -> str:
    return (node.result_types and node.result_types[0].name) or node.name
