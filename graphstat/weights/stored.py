"""The tensors whose values a checkpoint or a graph holds, under the names that their user knows."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from graphstat.errors import GraphstatError
from graphstat.formats.checkpoint import Checkpoint, Entry, read_checkpoint
from graphstat.formats.checkpoint.paths import named_prefix, prefix_beside
from graphstat.formats.folders import graph_file
from graphstat.model.dtypes import element_size
from graphstat.model.graph import Graph, SavedVariable, TensorRef
from graphstat.model.tensor import Tensor, stored_values
from graphstat.registry.families import SLOT_NAMES, VARIABLES
from graphstat.registry.ops import constant_of

_OBJECT_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_OF_AN_OPTIMIZER = re.compile(rf"(?:/(?:{SLOT_NAMES})|\bbeta[12]_power)(?:_\d+)?$|\.OPTIMIZER_SLOT")
_NOT_TRAINED = re.compile(r"moving_(?:mean|variance)|MovingAverage|(?:^|/)(?:count|total|mean|variance)(?:_\d+)?$")
_SMALLEST_BESIDE_VARIABLES = 1024  # bytes. A smaller constant there is part of the arithmetic, and no weight.
_CHUNK = 2**18


class StoredTensor(NamedTuple):
    name: str
    key: str | None
    """In the checkpoint."""
    role: str
    dtype: str | None
    shape: tuple[int, ...]
    nbytes: int | None
    chunks: Callable[[], Iterator[bytes]] | None
    """Whole elements. The last repeats until the shape is full. None if they aren't numbers, or aren't there."""
    partitions: tuple[tuple[int, ...], ...] = ()
    """Their shapes, where they put the elements in another order than row by row."""
    node: str | None = None
    """The one that holds it, where that is known."""
    function: str | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Stored(NamedTuple):
    tensors: list[StoredTensor]
    notes: list[str]
    lacks_variables: bool = False
    """The graph has variables, and no checkpoint belongs to its file."""


def is_checkpoint(path: str) -> bool:
    return path != "-" and named_prefix(Path(path)) is not None


def stored_at(path: str | os.PathLike[str], load: Callable[[str], Graph]) -> Stored:
    """`path` is a checkpoint, or what `load` reads."""
    prefix = None if path == "-" else named_prefix(Path(path))
    if prefix is None:
        return stored_with(load(os.fspath(path)))
    described_by = [
        Path(f"{prefix}.meta"),
        *(prefix.parent.parent.glob("saved_model.pb*") if prefix.name == "variables" else ()),
    ]
    graph = next((load(str(file)) for file in described_by if file.is_file()), None)
    variables = _variables(read_checkpoint(prefix), graph)
    chosen = [] if Path(path).name.startswith(prefix.name) else [f"This is the checkpoint {prefix}."]
    return Stored(variables.tensors, chosen + variables.notes)


def stored_with(graph: Graph) -> Stored:
    """Its constants, and the variables in the checkpoint beside its file."""
    constants, notes = list(_constants(graph)), list(graph.notes)
    lacking = sum(tensor.chunks is None and element_size(tensor.dtype) is not None for tensor in constants)
    if lacking and graph.container == "tfjs":
        raise GraphstatError(f"{graph.file}: {' '.join(notes) or 'Its weight shards are not beside it.'}")
    notes += [f"Constants whose values aren't in the file: {lacking:,}."] if lacking else []
    if not (graph.saved_variables or any(node.op in VARIABLES for node in graph.nodes)):
        return Stored(constants, notes)
    if (prefix := prefix_beside(graph_file(Path(graph.file)))) is None:
        advice = "The values of its variables aren't in this file. Give the checkpoint's prefix to see those."
        return Stored(constants, [*notes, advice], lacks_variables=True)
    variables = _variables(read_checkpoint(prefix), graph)
    return Stored([*variables.tensors, *_constants(graph, _is_weight)], [*graph.notes, *variables.notes])


def _is_weight(tensor: Tensor) -> bool:
    return "float" in (tensor.dtype or "") and (tensor.stored_bytes or 0) >= _SMALLEST_BESIDE_VARIABLES


def _constants(graph: Graph, is_wanted: Callable[[Tensor], bool] = lambda tensor: True) -> Iterator[StoredTensor]:
    for function, nodes in graph.bodies():
        for node in nodes:
            tensor = constant_of(node)
            if tensor and tensor.size is not None and is_wanted(tensor):
                name = f"{node.name}@{function}" if function else node.name
                has_numbers = element_size(tensor.dtype) is not None and tensor.stored_bytes is not None
                shape, chunks = tuple(size or 0 for size in tensor.shape or ()), partial(_chunks, tensor)
                described = "constant", tensor.dtype, shape, tensor.nbytes, chunks if has_numbers else None
                yield StoredTensor(name, None, *described, node=node.name, function=function)


def _chunks(tensor: Tensor) -> Iterator[bytes]:
    stored = stored_values(tensor)
    data = stored[: tensor.nbytes] if isinstance(stored, bytes) else b""
    return (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))


def _variables(checkpoint: Checkpoint, graph: Graph | None) -> Stored:
    saved = {variable.number: variable for variable in graph.saved_variables} if graph else {}
    listed = graph.trainable_nodes if graph else None
    trainable = None if listed is None else {re.sub(r"/part_\d+$", "", name) for name in listed}
    tensors, is_guessed, nodes = [], False, _variable_nodes(graph) if graph else {}
    for entry in checkpoint.entries:
        own = checkpoint.objects.get(entry.key)
        name = (own and own.name) or entry.key.removesuffix(_OBJECT_SUFFIX)
        if own and own.number in saved:
            name, role = saved[own.number].name or name, saved[own.number].role
        elif (own and own.is_of_optimizer and _is_state(entry.key)) or _OF_AN_OPTIMIZER.search(entry.key):
            role = "optimizer"
        elif saved or trainable is not None:
            role = "trainable" if name in (trainable or ()) else "other"
        else:
            is_guessed = True
            role = "trainable" if "float" in (entry.dtype or "") and not _NOT_TRAINED.search(name) else "other"
        node = nodes.get(own.number) if own else entry.key
        tensors.append(_of_entry(entry, name, role)._replace(node=node))
    notes = ["A checkpoint doesn't say what is trained, so the roles are guessed from names."] if is_guessed else []
    return Stored(_with_distinct_names(tensors), notes)


def _variable_nodes(graph: Graph) -> dict[int | None, str]:
    """By object number. A call of a saved function ends with the variables that the function has captured."""
    captures = {function.name: function.captures for function in graph.saved_functions}
    nodes = {}
    for node, callee in [(own, name) for own in graph.nodes for name in graph.callees(own)]:
        inputs = [TensorRef.parse(written).node for written in node.inputs if not written.startswith("^")]
        for captured, name in zip(reversed(captures.get(callee, ())), reversed(inputs), strict=False):
            if isinstance(captured, SavedVariable):
                nodes[captured.number] = name
    return nodes


def _with_distinct_names(tensors: list[StoredTensor]) -> list[StoredTensor]:
    """Where a name says nothing or isn't alone, the attributes that lead to the variable tell which it is."""
    counts = Counter(tensor.name for tensor in tensors)

    def distinct(tensor: StoredTensor) -> str:
        path = (tensor.key or "").removesuffix(_OBJECT_SUFFIX)
        if tensor.name == "Variable":
            return path
        return f"{tensor.name} ({path})" if counts[tensor.name] > 1 else tensor.name

    return [tensor._replace(name=distinct(tensor)) for tensor in tensors]


def _is_state(key: str) -> bool:
    """Keras 3's optimizer also lists the variables that it trains."""
    return "optimizer" in key and "_trainable_variables" not in key


def _of_entry(entry: Entry, name: str, role: str) -> StoredTensor:
    shapes = tuple(piece.shape for piece in entry.pieces)
    is_by_rows = all(shape[1:] == entry.shape[1:] for shape in shapes)
    chunks, nbytes = entry.chunks if element_size(entry.dtype) else None, sum(piece.size for piece in entry.pieces)
    return StoredTensor(name, entry.key, role, entry.dtype, entry.shape, nbytes, chunks, () if is_by_rows else shapes)
