"""What a graph reads from its checkpoint, and whether a checkpoint has that."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphstat.analyses.shapes.variables import find_variables
from graphstat.analyses.weights.tensors import Fault
from graphstat.formats.checkpoint.bundle import OBJECTS_KEY
from graphstat.formats.checkpoint.entries import Entry, key_text
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import dtype_name, many
from graphstat.ir.dtypes import DType
from graphstat.ir.shape import Dims, element_count, format_dims
from graphstat.ops.families import IDENTITIES
from graphstat.ops.ops import attr, constant_of
from graphstat.ops.variable_names import without_partition

_RESTORES = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGNS = ("Assign", "AssignVariableOp")


class Wanted(NamedTuple):
    key: str
    name: str
    dtype: str | None
    shape: Dims = None
    node: str | None = None
    """Of the variable, or of one of its partitions."""


def wanted_tensors(flows: Dataflows) -> dict[str, Wanted]:
    """By key. As its restore ops say, else as its variables do."""
    graph = flows.graph
    saved = {own.key: Wanted(own.key, own.name, own.dtype, own.shape) for own in graph.saved_variables if own.key}
    restored = {own.key: saved.get(own.key, own) for own in _restored(flows)}
    if restored or saved:
        return {key: own for key, own in (restored or saved).items() if key != OBJECTS_KEY}
    wanted = {}
    for variable in find_variables(flows, flows[None]).values() if graph.trainable_nodes else ():
        if variable.name in (graph.trainable_nodes or ()):
            key = without_partition(variable.name)
            shape = variable.shape if key == variable.name else None
            wanted[key] = Wanted(key, key, variable.dtype, shape, variable.name)
    return wanted


def _restored(flows: Dataflows) -> Iterator[Wanted]:
    """TF1 may have several savers, each in a scope of its own. TF2 calls a function."""
    graph, main = flows.graph, flows[None]
    if graph.restore_node not in main.index:
        return
    root = main.nodes[main.index[graph.restore_node]]
    scope = root.name.rpartition("/")[0] + "/"
    own = [number for number in main.numbers_of(_RESTORES) if main.nodes[number].name.startswith(scope)]
    yield from _read_by(flows, main, own)
    for flow in map(flows.__getitem__, graph.callees(root)):
        yield from _read_by(flows, flow, flow.numbers_of(_RESTORES))


def _read_by(flows: Dataflows, flow: Dataflow, restores: Sequence[int]) -> Iterator[Wanted]:
    variables = find_variables(flows, flow, with_arguments=False) if restores else {}
    assignments = _assignments(flow) if variables else {}
    for number in restores:
        attrs = flow.nodes[number].attrs
        dtypes = many(attrs.get("dtypes"), DType) or (attrs.get("dt"),)
        keys, slices = (_strings(flow, number, slot, len(dtypes)) for slot in (1, 2))
        for port, key in enumerate(keys):
            target, checks_shape = assignments.get((number, port), (-1, False))
            variable = variables.get(target)
            shape = variable.shape if variable and checks_shape else None
            if slices and (sizes := slices[port].split()[:-1]):  # the whole shape, and then the slice
                shape = tuple(int(size) if size.isdecimal() else None for size in sizes)
            yield Wanted(key, key, dtype_name(dtypes[port]), shape, variable.name if variable else None)


def _assignments(flow: Dataflow) -> dict[tuple[int, int], tuple[int, bool]]:
    """For each tensor that is assigned: the variable, and whether it must have that variable's shape."""
    found = {}
    for number in flow.numbers_of(_ASSIGNS):
        node, inputs = flow.nodes[number], list(flow.data_inputs(number))
        if len(inputs) == 2:
            (target, _), value = inputs
            if flow.nodes[value[0]].kind in IDENTITIES:
                value = next(flow.data_inputs(value[0]), value)
            found[value] = target, node.op != "Assign" or bool(attr(node, "validate_shape"))
    return found


def _strings(flow: Dataflow, number: int, slot: int, count: int) -> list[str]:
    inputs = list(flow.data_inputs(number))
    tensor = constant_of(flow.nodes[inputs[slot][0]]) if slot < len(inputs) else None
    values = tensor.values(count) if tensor and tensor.size == count else None
    return [key_text(value) for value in values or () if isinstance(value, bytes)]


def misfit(wanted: Wanted, entry: Entry | None) -> Fault | None:
    """Why TensorFlow can't restore it."""
    if entry is None:
        return Fault("missing", wanted.name, wanted.key, "The checkpoint lacks it, so the model can't be loaded.")
    if wanted.dtype and wanted.dtype != entry.dtype:
        message = f"The graph has it as {wanted.dtype}, and the checkpoint as {entry.dtype or 'an unknown type'}."
        return Fault("wrong-dtype", wanted.name, wanted.key, message)
    if not _fits(wanted.shape, entry.shape):
        message = f"The graph has it as {format_dims(wanted.shape)}, and the checkpoint as {format_dims(entry.shape)}."
        return Fault("wrong-shape", wanted.name, wanted.key, message)
    if sum(piece.size for piece in entry.pieces) != element_count(entry.shape):
        return Fault("missing", wanted.name, wanted.key, "The checkpoint has only some slices of it.")
    return None


def _fits(declared: Dims, found: tuple[int, ...]) -> bool:
    if declared is None:
        return True
    return len(declared) == len(found) and all(size in (None, own) for size, own in zip(declared, found, strict=True))
