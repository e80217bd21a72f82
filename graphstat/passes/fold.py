"""Folds constants: a node whose result is known before any input is fed becomes a Const."""

import struct
from collections.abc import Collection, Mapping, Sequence

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect
from graphstat.ir.dtypes import LAYOUTS, DType, element_size
from graphstat.ir.graph import Node
from graphstat.ir.shape import element_count
from graphstat.ir.tensor import Tensor
from graphstat.ops import families
from graphstat.ops.families import CONSTANTS, SWITCHES
from graphstat.ops.kernels import kernels
from graphstat.ops.ops import constant_of
from graphstat.passes.merge import is_pure

_MAX_GROWTH = 100 * 1024  # bytes; a larger result is folded only if its inputs are as large
_NEVER_FOLDED = families.V1_CONTROL_FLOW | families.INPUTS | families.RETURNS | CONSTANTS | {"AccumulateNV2"}
_READ_ONLY_SHAPES = families.SHAPE_READERS | {"ShapeN", "ZerosLike", "OnesLike"}


def fold_constants(shapes: BodyShapes, keep: Collection[str], *, with_values_only: bool = False) -> Dataflow:
    """graphstat computes only small tensors. Any other Const has no values, or `with_values_only` isn't made."""
    flow = shapes.flow
    editor = Editor(flow)
    from_constants: dict[int, list[int]] = {}
    for number in flow.order:
        node = flow.nodes[number]
        if node.op in _NEVER_FOLDED or not flow.inputs[number]:
            continue
        editor.update(number)
        inputs = [output for output in editor.inputs[number] if output]
        has_constant_inputs = all(editor.nodes[source].op in CONSTANTS for source, _ in inputs)
        may_be_known = node.op in _READ_ONLY_SHAPES or shapes.fact((number, 0)).values == ()
        if not (has_constant_inputs or may_be_known) or not _is_foldable(flow, number):
            continue
        tensors = [_result(shapes, (number, port)) for port in range(len(flow.output_dtypes(number)))]
        is_computed = all(tensor.stored_bytes is not None for tensor in tensors)
        if not tensors or (len(tensors) > 1 and node.name in keep) or _grows(editor, inputs, tensors):
            continue
        if has_constant_inputs and (is_computed or not with_values_only):
            from_constants[number] = _put_constants(editor, number, tensors, ())
        elif is_computed:
            _put_constants(editor, number, tensors, [editor.control_anchor(output) for output in inputs])
    _inherit_controls(editor, from_constants, keep)
    for switch in flow.numbers_of(SWITCHES):
        _fold_pivots(editor, switch, keep)
    return editor.finish()


def _inherit_controls(editor: Editor, folded: Mapping[int, Sequence[int]], keep: Collection[str]) -> None:
    """A constant waits for all that its inputs waited for. `folded` has the constants that took each node's place.

    One that is only a step towards the next gets no edges, since a long chain would have a square number of them.
    """
    flow, steps = editor.flow, set()
    for number, constants in folded.items():
        has_one_use = len(flow.successors[number]) == 1 and flow.nodes[number].name not in keep
        if has_one_use and any(consumer in folded for consumer, _ in flow.consumers[number]):
            steps.add(number)
            continue
        chain = [number]
        for link in chain:  # which grows
            chain += [source for source, _ in flow.data_inputs(link)] if link == number or link in steps else ()
        controls = [source for link in chain for source in editor.controls[link]]
        for holder in (number, *constants):
            editor.set_controls(holder, controls)


def _is_foldable(flow: Dataflow, number: int) -> bool:
    op, ports = flow.nodes[number].op, flow.operations[number].ports
    if not is_pure(flow, number) or not kernels(op, "CPU") or op.startswith("Sparse") or "Quantized" in op:
        return False
    takes_strings = op not in _READ_ONLY_SHAPES and any(dtype.name == "string" for dtype in ports.inputs.dtypes or ())
    return not takes_strings and all(dtype.name not in (None, "resource", "variant") for dtype in ports.dtypes)


def _result(shapes: BodyShapes, output: Output) -> Tensor:
    dtype, dims = shapes.flow.output_dtype(output).name, shapes.shape(output)
    values = shapes.fact(output).values
    filler = {"ZerosLike": 0, "OnesLike": 1}.get(shapes.flow.nodes[output[0]].op)
    if filler is not None and element_count(dims) is not None and dtype in ("float32", "float64", "int32", "int64"):
        values = (filler,)
    if values is None or dtype is None or not all(isinstance(value, int | float) for value in values):
        return Tensor(dtype, dims, lambda: None)
    return tensor_of(dtype, dims, values)  # type: ignore[arg-type]


def tensor_of(dtype: str, dims: tuple[int | None, ...] | None, values: Sequence[float]) -> Tensor:
    packed = struct.pack(f"<{len(values) or 1}{LAYOUTS[dtype].code}", *(values or [0]))
    return Tensor(dtype, dims, lambda: packed)


def _grows(editor: Editor, inputs: Sequence[Output], tensors: Sequence[Tensor]) -> bool:
    def nbytes(tensor: Tensor | None) -> int:
        return (tensor.size or 0) * (element_size(tensor.dtype) or 0) if tensor else 0

    taken = sum(nbytes(constant_of(editor.nodes[source])) for source, _ in inputs)
    return any(nbytes(tensor) > max(taken, _MAX_GROWTH) for tensor in tensors)


def _put_constants(editor: Editor, number: int, tensors: Sequence[Tensor], waits: Sequence[int]) -> list[int]:
    node, waits = editor.nodes[number], [*editor.controls[number], *waits]
    attrs = [{"dtype": DType(tensor.dtype), "value": tensor} for tensor in tensors]
    editor.record(number, "folded")
    if len(tensors) == 1:
        editor.put(number, Node(node.name, "Const", (), node.device, attrs[0]), (), waits)  # type: ignore[arg-type]
        return [number]
    parts = [editor.add_beside(number, f"output_{n}", "Const", (), waits, **own) for n, own in enumerate(attrs)]  # type: ignore[arg-type]
    editor.set_controls(number, waits)
    editor.redirect(number, Redirect([(part, 0) for part in parts], parts))
    return parts


def _fold_pivots(editor: Editor, switch: int, keep: Collection[str]) -> None:
    """A predicate that is switched on itself is false on one side and true on the other."""
    flow = editor.flow
    if flow.nodes[switch].op != "Switch" or len(set(flow.inputs[switch])) != 1:
        return
    for consumer, slot in flow.consumers[switch]:
        node, port = editor.nodes[consumer], flow.input_port(consumer, slot)
        if node.op == "Identity" and flow.consumers[consumer] and node.name not in keep:
            _put_constants(editor, consumer, [tensor_of("bool", (), [port])], [editor.control_anchor((switch, port))])
