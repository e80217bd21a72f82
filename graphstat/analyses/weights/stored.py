"""The tensors whose values a checkpoint, a graph or a live model holds."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from graphstat.analyses.weights.restoring import wanted_tensors
from graphstat.analyses.weights.tensors import Fault, Stored, StoredTensor, of_tensor
from graphstat.analyses.weights.variables import checkpoint_variables
from graphstat.analyses.weights.variances import least_variance
from graphstat.errors import GraphstatError
from graphstat.formats.checkpoint import read_checkpoint
from graphstat.formats.checkpoint.paths import graph_beside, named_checkpoint, prefix_beside
from graphstat.formats.folders import graph_file
from graphstat.graph.calls import Dataflows
from graphstat.ir.attrs import one
from graphstat.ir.graph import Graph, LiveVariable
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import VARIABLES
from graphstat.ops.ops import constant_of

__all__ = ["Stored", "is_checkpoint", "stored_at", "stored_in", "stored_with"]

_SMALLEST_BESIDE_VARIABLES = 1024  # bytes
_USES_A_VARIABLE = VARIABLES | {"ReadVariableOp", "ResourceGather"}
_HOLD_A_PROGRAM = ("XlaCallModule", "TRTEngineOp")
_ELSEWHERE = "Give the SavedModel's folder, the .meta file or the checkpoint's prefix."


def is_checkpoint(path: str) -> bool:
    return path != "-" and named_checkpoint(path) is not None


def stored_at(path: str | os.PathLike[str], load: Callable[[str], Graph]) -> Stored:
    """`path` is a checkpoint, or what `load` reads."""
    named = None if path == "-" else named_checkpoint(os.fspath(path))
    if named is None:
        return stored_with(load(os.fspath(path)))
    checkpoint, file = read_checkpoint(named.prefix), graph_beside(named.prefix)
    if file is None:
        stored = checkpoint_variables(checkpoint, None, {})
    else:
        flows = Dataflows(load(str(file)))
        stored = checkpoint_variables(checkpoint, flows, wanted_tensors(flows))
        stored = stored._replace(least_variance=partial(least_variance, flows))
    return stored._replace(
        diagnostics=[named.diagnostic, *stored.diagnostics] if named.diagnostic else stored.diagnostics
    )


def stored_with(graph: Graph) -> Stored:
    """Its constants and its variables."""
    flows, constants = Dataflows(graph), list(_constants(graph))
    if graph.container == "tfjs" and any(tensor.pieces is None for tensor in constants):
        raise GraphstatError(f"{graph.file}: {' '.join(graph.notes) or 'Its weight shards are not beside it.'}")
    variables = _variables(flows)
    stored = variables._replace(
        diagnostics=[*graph.diagnostics, *variables.diagnostics], least_variance=partial(least_variance, flows)
    )
    if not variables.tensors:
        return stored._replace(tensors=constants, faults=[*stored.faults, *_compiled_in(graph)])
    floats = [tensor for tensor in constants if "float" in (tensor.dtype or "") and not tensor.is_one_value]
    large = [tensor for tensor in floats if (tensor.nbytes or 0) >= _SMALLEST_BESIDE_VARIABLES]
    small = [tensor for tensor in floats if (tensor.nbytes or 0) < _SMALLEST_BESIDE_VARIABLES]
    return stored._replace(tensors=[*variables.tensors, *large], small_constants=small)


def _compiled_in(graph: Graph) -> list[Fault]:
    """For a model with no variables, whose weights are then likely to be there."""
    holders = [node for _, nodes in graph.bodies() for node in nodes if node.kind in _HOLD_A_PROGRAM]
    return [Fault("unread", node.name, None, f"Weights inside this {node.op} can't be read.") for node in holders]


def stored_in(variables: Sequence[LiveVariable]) -> Stored:
    """Those that share a name are numbered."""
    counts, seen, tensors = Counter(variable.name for variable in variables), Counter[str](), []
    for name, role, value, node in variables:
        seen[name] += 1
        tensors.append(of_tensor(f"{name} ({seen[name]})" if counts[name] > 1 else name, role, value, node))
    return Stored(tensors, [])


def _variables(flows: Dataflows) -> Stored:
    graph = flows.graph
    if graph.live_variables:
        return stored_in(graph.live_variables)
    if in_file := list(_global_tensors(graph)):
        return Stored(in_file, [])
    wanted = wanted_tensors(flows) if graph.restore_node or graph.saved_variables or graph.trainable_nodes else {}
    if not (wanted or _uses_variables(flows)):
        return Stored([], [])
    if (prefix := prefix_beside(graph_file(Path(graph.file)))) is None:
        fault = Fault("unread", "(variables)", None, f"Their values aren't in this file. {_ELSEWHERE}")
        return Stored([], [], [fault], lacks_variables=True)
    return checkpoint_variables(read_checkpoint(prefix), flows, wanted)


def _global_tensors(graph: Graph) -> Iterator[StoredTensor]:
    """The MLIR of a SavedModel has the values of its variables in it."""
    for node in graph.nodes:
        if node.kind == "GlobalVariable" and (tensor := one(node.attrs.get("value"), Tensor)):
            yield of_tensor(node.name, "other", tensor, node.name)


def _uses_variables(flows: Dataflows) -> bool:
    """A frozen graph may keep functions that nothing calls."""
    graph = flows.graph
    users = {name for name, nodes in graph.bodies() if any(node.kind in _USES_A_VARIABLE for node in nodes)}
    if not users or None in users or not graph.nodes or graph.container == "mlir":
        return bool(users)
    return not users.isdisjoint(flows.reachable_functions(graph.nodes))


def _constants(graph: Graph) -> Iterator[StoredTensor]:
    for function, nodes in graph.bodies():
        for node in nodes:
            tensor = constant_of(node)
            if tensor and tensor.size is not None:
                name = f"{node.name}@{function}" if function else node.name
                yield of_tensor(name, "constant", tensor, node.name, function)
