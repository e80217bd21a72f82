"""Pass 3. A Slice of constant size is replaced, so that XLA needn't recompile when its start changes.

The new Slice gets a size that is worked out on the host: indices are cast to int64, and a size of -1 becomes the
input's size less the start. Those nodes are a table from a name to an op and the names it reads.
"""

from typing import NamedTuple

from graphstat.analyses.clusters.constant_inputs import OVERRIDE_ATTR
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor
from graphstat.ir.attrs import Attrs, AttrValue
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node
from graphstat.ir.shape import MAX_RANK
from graphstat.ops.families import CONSTANTS
from graphstat.ops.ops import constant_of

_INT32, _INT64 = DType("int32"), DType("int64")
_TO_THE_END = -1
_NEW_SLICE = "static_shaped_slice"
_FOR_EVERY_AXIS = ("begin_s64", "size_s64", "input_shape", "slice_size")  # the other rows give one index


class _Row(NamedTuple):
    op: str
    reads: tuple[str, ...]
    """Other rows, or the old Slice's `input`, `begin` and `size`."""
    attrs: Attrs


# Clustering never reads these constants' values, so they have none.
_INDEX_CONSTANT = _Row("Const", (), {"dtype": _INT64})


def replace_dynamic_slices(prediction: Prediction) -> None:
    flow = prediction.flow
    clustered = [number for number in flow.numbers_of({"Slice"}) if flow.nodes[number].name in prediction.cluster_of]
    sizes_of = {number: sizes for number in clustered if (sizes := _constant_sizes(flow, number)) is not None}
    if sizes_of:
        editor = Editor(flow)
        for old, sizes in sizes_of.items():
            editor.replace_node(old, _add_rows(prediction, editor, old, sizes))
        prediction.apply(editor)


def _constant_sizes(flow: Dataflow, number: int) -> list[int] | None:
    """None unless the start varies and the size is a constant vector that a Slice can take."""
    sources = [flow.nodes[source] for source, _ in flow.data_inputs(number)]
    if len(sources) != 3 or sources[1].op in CONSTANTS or sources[2].op != "Const":
        return None
    size = constant_of(sources[2])
    values = size.values(MAX_RANK) if size and size.shape is not None and len(size.shape) == 1 else None
    sizes = [value for value in values or () if isinstance(value, int) and value >= _TO_THE_END]
    return sizes if sizes == values else None


def _rows(element_type: AttrValue, index_type: AttrValue, sizes: list[int]) -> dict[str, _Row]:
    """Each row comes after those that it reads, and the new Slice is the last."""
    is_cast = index_type != _INT64
    begin, size = ("begin_s64", "size_s64") if is_cast else ("begin", "size")
    cast = {"SrcT": index_type, "DstT": _INT64}
    rows = {begin: _Row("Cast", ("begin",), cast), size: _Row("Cast", ("size",), cast)} if is_cast else {}
    if _TO_THE_END in sizes:
        rows["input_shape"] = _Row("Shape", ("input",), {"T": element_type, "out_type": _INT64})
        axes = [_axis_rows(axis, extent, begin) for axis, extent in enumerate(sizes)]
        rows |= {name: row for axis_rows in axes for name, row in axis_rows.items()}
        extents = [list(axis_rows)[-1] for axis_rows in axes]
        size = extents[0] if len(extents) == 1 else "slice_size"
        if len(extents) > 1:
            rows["concat_axis"] = _Row("Const", (), {"dtype": _INT32})
            rows[size] = _Row("ConcatV2", (*extents, "concat_axis"), {"T": _INT64, "N": len(extents), "Tidx": _INT32})
    attrs = {"T": element_type, "Index": _INT64, OVERRIDE_ATTR: (b"size",)}
    return rows | {_NEW_SLICE: _Row("Slice", ("input", begin, size), attrs)}


def _axis_rows(axis: int, extent: int, begin: str) -> dict[str, _Row]:
    """The last is the size along that axis."""
    if extent != _TO_THE_END:
        return {f"const_{extent}": _INDEX_CONSTANT}
    one_element, types = (f"const_{axis}", "const_1"), {"T": _INT64, "Index": _INT64}
    return {
        **dict.fromkeys(one_element, _INDEX_CONSTANT),
        f"begin_{axis}": _Row("Slice", (begin, *one_element), types),
        f"input_shape_{axis}": _Row("Slice", ("input_shape", *one_element), types),
        f"slice_size_{axis}": _Row("Sub", (f"input_shape_{axis}", f"begin_{axis}"), {"T": _INT64}),
    }


def _add_rows(prediction: Prediction, editor: Editor, number: int, sizes: list[int]) -> int:
    """They all join the old Slice's cluster. Returns the new Slice."""
    flow = prediction.flow
    old, device = flow.nodes[number], prediction.device_of(number)
    origin = editor.origin_in_pass(number, "dynamic-slices")
    tensors: dict[str, Output | None] = dict(zip(("input", "begin", "size"), flow.inputs[number], strict=True))
    size_controls = flow.controls[flow.predecessors[number][2]]  # these keep a constant inside its loop or branch
    for key, row in _rows(old.attrs.get("T"), old.attrs.get("Index"), sizes).items():
        is_slice = key == _NEW_SLICE
        name = editor.unused_name(f"{old.name}/{_NEW_SLICE}/{key}")
        node = Node(name, row.op, (), str(device if is_slice else device.host), row.attrs)
        controls = flow.controls[number] if is_slice else size_controls if row.op == "Const" else ()
        added = editor.add(node, origin, [tensors[read] for read in row.reads], controls)
        tensors[key] = added, 0
        prediction.cluster_of[name] = prediction.cluster_of[old.name]
        prediction.group_of[name] = prediction.group_of[old.name]
        if not is_slice:
            prediction.index_lengths[name] = len(sizes) if key in _FOR_EVERY_AXIS else 1
    prediction.replaced_by[old.name] = name
    return added
