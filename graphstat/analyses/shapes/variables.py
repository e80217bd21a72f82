"""Finds a body's variables: variable ops, and resource inputs that are read as variables."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphstat.analyses.shapes.recorded import declared_shape, recorded_dims, specificity
from graphstat.graph.calls import Dataflows, calls
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import dtype_name, many, one, text
from graphstat.ir.dtypes import DType
from graphstat.ir.shape import Dims, Shape, element_count
from graphstat.ops.families import (
    ARGUMENTS,
    ENTERS,
    IDENTITIES,
    PLACEHOLDERS,
    SAVER_FUNCTIONS,
    SWITCHES,
    VARIABLES,
    WEIGHT,
)
from graphstat.ops.ops import attr, constant_of

_PASSES_HANDLE_ON = IDENTITIES | ENTERS | SWITCHES | {"Merge", "Cast"}
_OPTIMIZERS = ("ResourceApply", "ResourceSparseApply")
_VARIABLE_USES = (
    *_OPTIMIZERS,
    *("ResourceGather", "ResourceScatter", "ResourceStridedSlice", "VariableShape", "VarIsInitializedOp"),
    *("ReadVariable", "_ReadVariables", "AssignVariable", "AssignAddVariable", "AssignSubVariable"),
    *("RngReadAndSkip", "RngSkip", "StatefulUniform", "StatefulStandardNormal", "StatefulTruncatedNormal"),
)
_ASSIGNMENTS = {"AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"}


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    op: str
    function: str | None
    dtype: str | None
    shape: Dims

    @property
    def parameters(self) -> int | None:
        return element_count(self.shape)


def find_variables(flows: Dataflows, flow: Dataflow, *, with_arguments: bool = True) -> dict[int, Variable]:
    """By node number. A called function's arguments are its caller's variables, so they can be left out."""
    variables = {}
    for number, node in enumerate(flow.nodes):
        if node.kind in VARIABLES:
            if _is_traced_copy(flow, number):
                continue
            stated = declared_shape(flow, node)
            dtype, dims = dtype_name(node.attrs.get("dtype")), stated.dims if stated else None
            if node.kind != "VarHandleOp":
                dims = recorded_dims(flow, number, 0)
                dtype = dtype or flow.output_dtype((number, 0)).name
            elif element_count(dims) is None:
                dtype_read, dims_read = _as_read(flows, flow, number) or (None, None)
                dtype, dims = dtype or dtype_read, max(dims, dims_read, key=specificity)
            variables[number] = Variable(node.name, node.op, flow.name, dtype, dims)
        elif node.kind == WEIGHT and (tensor := constant_of(node)):
            variables[number] = Variable(node.name, node.op, flow.name, tensor.dtype, tensor.shape)
        elif _is_resource_input(flow, number) and (with_arguments or number not in flow.arguments):
            read = _as_read(flows, flow, number)
            if read is not None:
                variables[number] = Variable(node.name, node.op, flow.name, *read)
    _size_optimizer_slots(flow, variables)
    return variables


def _is_traced_copy(flow: Dataflow, number: int) -> bool:
    """Saving a Keras 3 model makes a copy of each variable, which starts as the original and is only ever saved."""
    read = flow.index.get(f"{flow.nodes[number].name}/Initializer/ReadVariableOp")
    if read is None or not flow.graph.saved_variables:
        return False
    callees = [name for consumer, _ in flow.consumers[number] for name in flow.graph.callees(flow.nodes[consumer])]
    return all(name.startswith(SAVER_FUNCTIONS) for name in callees)


def storage(flow: Dataflow, number: int) -> tuple[str | None, ...]:
    """Equal for two nodes that are the same variable, or the same bytes of a file."""
    node = flow.nodes[number]
    shared = text(attr(node, "shared_name"))
    # TensorFlow gives every anonymous variable this one name.
    if shared and shared != "cd2c89b7-88b7-44c8-ad83-06c2a9158347":
        return "shared", text(node.attrs.get("container")) or "", shared
    return "own", flow.name, str(number)


def shape_as_read(flows: Dataflows, flow: Dataflow, number: int) -> Dims:
    """The shape behind a handle, from what the file records about its reads."""
    uses = handle_uses(flows, flow, number)
    reads = ((body, user) for body, user in uses if body.nodes[user].kind == "ReadVariableOp")
    return max((recorded_dims(body, user, 0) for body, user in reads), key=specificity, default=None)


def _is_resource_input(flow: Dataflow, number: int) -> bool:
    op = flow.nodes[number].kind
    return (op in PLACEHOLDERS or op in ARGUMENTS) and flow.output_dtypes(number)[0].name == "resource"


def _as_read(flows: Dataflows, flow: Dataflow, number: int) -> tuple[str | None, Dims] | None:
    """The dtype and shape behind a handle, or None if it isn't used as a variable."""
    attrs = flow.nodes[number].attrs
    shapes, dtypes = many(attrs.get("_handle_shapes"), Shape) or (), many(attrs.get("_handle_dtypes"), DType) or ()
    dtype, dims = dtypes[0].name if dtypes else None, shapes[0].dims if shapes else None
    uses = list(handle_uses(flows, flow, number))
    as_variable = [(body, user) for body, user in uses if body.nodes[user].kind.startswith(_VARIABLE_USES)]
    if not as_variable and (uses or len(shapes) != 1):
        return None
    for body, user in as_variable:
        node = body.nodes[user]
        if not node.kind.startswith("Stateful"):  # a generator's dtype is that of its draws
            dtype = dtype or dtype_name(one(node.attrs.get("dtype"), DType) or node.attrs.get("T"))
        if node.kind == "ReadVariableOp":
            dtype = dtype or body.output_dtype((user, 0)).name
            dims = max(dims, recorded_dims(body, user, 0), key=specificity)
        elif node.kind in _ASSIGNMENTS and len(body.inputs[user]) > 1 and (value := body.inputs[user][1]):
            dtype = dtype or body.output_dtype(value).name
            dims = max(dims, recorded_dims(body, value[0], value[1] or 0), key=specificity)
    return dtype, dims


def handle_uses(flows: Dataflows, flow: Dataflow, number: int) -> Iterator[tuple[Dataflow, int]]:
    """The nodes that use a handle, through control flow and into called functions.

    It crosses from body to body by argument, which no one dataflow's edges do.
    """
    seen = {(flow.name, number)}
    pending = [(flow, number)]
    while pending:
        body, holder = pending.pop()
        for consumer, slot in body.consumers[holder]:
            node = body.nodes[consumer]
            onward = [(body, consumer)] if node.kind in _PASSES_HANDLE_ON else []
            for call in calls(flows.graph, node):
                callee = flows[call.function.name]
                if 0 <= slot - call.first_input < len(callee.arguments):
                    onward.append((callee, callee.arguments[slot - call.first_input]))
            if not onward:
                yield body, consumer
            pending += [(inner, next_) for inner, next_ in onward if (inner.name, next_) not in seen]
            seen.update((inner.name, next_) for inner, next_ in onward)


def _size_optimizer_slots(flow: Dataflow, variables: dict[int, Variable]) -> None:
    """A slot is never read on its own, but has the shape of the variable that it is applied with."""
    for number, slot in variables.items():
        if slot.parameters is not None:
            continue
        for consumer, _ in flow.consumers[number]:
            trained = flow.inputs[consumer][0]
            if flow.nodes[consumer].kind.startswith(_OPTIMIZERS) and trained and trained[0] in variables:
                dims = max(slot.shape, variables[trained[0]].shape, key=specificity)
                variables[number] = Variable(slot.name, slot.op, slot.function, slot.dtype, dims)
