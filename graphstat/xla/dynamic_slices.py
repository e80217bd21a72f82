"""Pass 3. A Slice of constant size is rewritten so that XLA needn't recompile when its start changes."""

from graphstat.model.attrs import AttrValue, dtype_name
from graphstat.model.dtypes import DType
from graphstat.model.graph import Node
from graphstat.registry.families import CONSTANTS
from graphstat.registry.ops import constant_of
from graphstat.xla.constant_inputs import OVERRIDE_ATTR
from graphstat.xla.work import WorkGraph, WorkNode

_MAX_RANK = 254
_INT32, _INT64 = DType("int32"), DType("int64")

Output = tuple[WorkNode, int]


def rewrite_dynamic_slices(work: WorkGraph) -> None:
    replaced = {
        node: _Rewrite(work, node).build(sizes) for node in work.nodes.copy() if (sizes := _sizes(node)) is not None
    }
    if not replaced:
        return
    work.successor_of |= {old.name: new for old, new in replaced.items()}
    work.nodes = [node for node in work.nodes if node not in replaced]
    for node in work.nodes:
        node.inputs = [(replaced.get(source, source), port) for source, port in node.inputs]
        node.controls = [replaced.get(source, source) for source in node.controls]
    work.sort()


def _sizes(node: WorkNode) -> list[int] | None:
    """The sizes of a Slice that is to be rewritten."""
    if node.op != "Slice" or not node.cluster or len(node.inputs) != 3:
        return None
    _, (begin, _), (size, _) = node.inputs
    value = constant_of(size.node) if size.op == "Const" and begin.op not in CONSTANTS else None
    values = value.values(_MAX_RANK) if value and value.shape is not None and len(value.shape) == 1 else None
    sizes = [item for item in values or () if isinstance(item, int) and item >= -1]
    return sizes if values is not None and len(sizes) == len(values) else None


class _Rewrite:
    def __init__(self, work: WorkGraph, old: WorkNode) -> None:
        self._work, self._old = work, old
        self._constants: dict[str, Output] = {}

    def build(self, sizes: list[int]) -> WorkNode:
        old, attrs = self._old, self._old.node.attrs
        data, begin, size = old.inputs
        if dtype_name(attrs.get("Index")) != "int64":
            begin = self._add("begin_s64", "Cast", begin, SrcT=attrs.get("Index"), DstT=_INT64)
            size = self._add("size_s64", "Cast", size, SrcT=attrs.get("Index"), DstT=_INT64)
        if -1 in sizes:  # "to the end" becomes the input's size less the start
            shape = self._add("input_shape", "Shape", data, T=attrs.get("T"), out_type=_INT64)
            parts = [
                self._constant(f"const_{extent}") if extent >= 0 else self._rest(axis, shape, begin)
                for axis, extent in enumerate(sizes)
            ]
            size = parts[0]
            if len(parts) > 1:
                axis = self._constant("concat_axis", _INT32)
                size = self._add("slice_size", "ConcatV2", *parts, axis, T=_INT64, N=len(parts), Tidx=_INT32)
        marks = {"T": attrs.get("T"), "Index": _INT64, OVERRIDE_ATTR: (b"size",)}
        new, _ = self._add("static_shaped_slice", "Slice", data, begin, size, **marks)
        new.device, new.controls = old.device, old.controls
        return new

    def _rest(self, axis: int, shape: Output, begin: Output) -> Output:
        span = self._constant(f"const_{axis}"), self._constant("const_1")
        start = self._add(f"begin_{axis}", "Slice", begin, *span, T=_INT64, Index=_INT64)
        whole = self._add(f"input_shape_{axis}", "Slice", shape, *span, T=_INT64, Index=_INT64)
        return self._add(f"slice_size_{axis}", "Sub", whole, start, T=_INT64)

    def _constant(self, name: str, dtype: DType = _INT64) -> Output:
        if name not in self._constants:
            self._constants[name] = self._add(name, "Const", dtype=dtype)
            self._constants[name][0].controls = self._old.inputs[2][0].controls.copy()
        return self._constants[name]

    def _add(self, name: str, op: str, /, *inputs: Output, **attrs: AttrValue) -> Output:
        old, work = self._old, self._work
        name = work.claim_name(f"{old.name}/static_shaped_slice/{name}")
        node = work.new_node(Node(name, op, (), "", attrs), old.device.host)
        node.inputs, node.cluster, node.group = list(inputs), old.cluster, old.group
        node.origin, node.added_by = old.name, "dynamic-slices"
        work.nodes.append(node)
        return node, 0
