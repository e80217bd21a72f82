"""What a graph reads from its checkpoint, and whether a checkpoint has that."""

from collections.abc import Iterator, Sequence
from functools import partial

from graphstat.analyses.shapes.variables import find_variables
from graphstat.formats.checkpoint import OBJECTS_KEY
from graphstat.formats.checkpoint.slices import key_text
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import dtype_name, many
from graphstat.ir.dtypes import DType
from graphstat.ir.shape import format_dims
from graphstat.ir.sizes import Contradiction, merge
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight, WeightProblem
from graphstat.ops.families import IDENTITIES
from graphstat.ops.ops import attr, constant_of
from graphstat.ops.variable_names import without_partition

_RESTORES = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGNS = ("Assign", "AssignVariableOp")
_DISAGREE = "The graph has it as {}, and the checkpoint as {}."


def wanted_weights(flows: Dataflows) -> dict[str | None, Weight]:
    """By key, and without values. As its restore ops say, else as its variables do. A node may be a partition's."""
    graph = flows.graph
    saved = {own.key: own for own in graph.saved_variables if own.key}
    restored = {own.key: saved.get(own.key or "", own) for own in _restored(flows)}
    if restored or saved:
        return {key: own for key, own in (restored or saved).items() if key != OBJECTS_KEY}
    wanted: dict[str | None, Weight] = {}
    for variable in find_variables(flows, flows[None]).values() if graph.trainable_nodes else ():
        if variable.name in (graph.trainable_nodes or ()):
            key = without_partition(variable.name)
            shape = variable.shape if key == variable.name else None
            wanted[key] = Weight(key, "trainable", Tensor(variable.dtype, shape), variable.name, key=key)
    return wanted


def _restored(flows: Dataflows) -> Iterator[Weight]:
    """TF1 may have several savers, each in a scope of its own. TF2 calls a function."""
    graph = flows.graph
    if graph.restore_node is None or graph.restore_node not in (main := flows[None]).index:
        return
    root = main.nodes[main.index[graph.restore_node]]
    scope = root.name.rpartition("/")[0] + "/"
    own = [number for number in main.numbers_of(_RESTORES) if main.nodes[number].name.startswith(scope)]
    yield from _read_by(flows, main, own)
    for flow in map(flows.__getitem__, graph.callees(root)):
        yield from _read_by(flows, flow, flow.numbers_of(_RESTORES))


def _read_by(flows: Dataflows, flow: Dataflow, restores: Sequence[int]) -> Iterator[Weight]:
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
            tensor = Tensor(dtype_name(dtypes[port]), shape)
            yield Weight(key, "other", tensor, variable.name if variable else None, key=key)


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


def misfit(wanted: Weight, found: Tensor | None) -> WeightProblem | None:
    """Why TensorFlow can't restore it."""
    stated, error = wanted.tensor, partial(WeightProblem, "error", name=wanted.name, key=wanted.key)
    if found is None:
        return error("missing", message="The checkpoint lacks it, so the model can't be loaded.")
    if stated.dtype and stated.dtype != found.dtype:
        return error("wrong-dtype", message=_DISAGREE.format(stated.dtype, found.dtype or "an unknown type"))
    try:
        merge(stated.shape, found.shape)
    except Contradiction:
        return error("wrong-shape", message=_DISAGREE.format(format_dims(stated.shape), format_dims(found.shape)))
    return error("missing", message="The checkpoint has only some slices of it.") if found.is_partial else None
