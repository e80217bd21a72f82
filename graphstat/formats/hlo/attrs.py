"""An instruction's attrs: as values for people, and under the keys that the shape rules and the formulas know."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from graphstat.formats.hlo.grammar import NAME, NUMBER, numbers_in, unquoted
from graphstat.formats.hlo.opcodes import function_name
from graphstat.formats.shardings.named import axis_names
from graphstat.formats.stablehlo.attrs import labelled_axes
from graphstat.ir.attrs import NO_ATTRS, AttrValue, FunctionRef

CONTROL = "control-predecessors"
# Those that name computations, and the keys by which calls are followed.
CALLEES = {"condition": "cond", "true_computation": "then_branch", "false_computation": "else_branch"}
CALLEES |= {key: key for key in ("body", "calls", "to_apply", "select", "scatter")}
_CALLEE_LISTS = {"branch_computations": "branches", "called_computations": "called_computations"}
_INTEGERS = re.compile(r"\{[-\d,\s]*+\}")
# What `dimensions` is called, by opcode.
_DIMENSIONS = {
    "broadcast": "broadcast_dimensions",
    "transpose": "permutation",
    "all-gather": "all_gather_dim",
    "reduce-scatter": "scatter_dimension",
    **dict.fromkeys(("concatenate", "get-dimension-size", "set-dimension-size"), "dimension"),
}
_WINDOW = {
    "size": ["window_dimensions"],
    "stride": ["window_strides"],
    "pad": ["padding"],
    "lhs_dilate": ["lhs_dilation", "base_dilations"],
    "rhs_dilate": ["rhs_dilation", "window_dilations"],
}
_DOT_AXES = re.compile(r'\b([lr]hs_(?:batch|contracting)_dimensions)\\?"\s*+:\s*+\[([^\]]*+)')
_MESH_AXIS = re.compile(r'("[^"]*+")=(\d{1,9})')
_MANUAL_AXES = re.compile(r"manual_axes\{([^{}]*+)")
_TRIP_COUNT = re.compile(r'known_trip_count\\?"\s*+:\s*+\{([^}]*+)')
_SCORES = re.compile(r'intermediate_tensor_shape\\?"\s*+:\s*+\{[^{}]*?dimensions\\?"\s*+:\s*+\[([^\]]*+)')


def as_values(attrs: Mapping[str, str]) -> dict[str, AttrValue]:
    return dict([_as_value(key, written) for key, written in attrs.items() if key != CONTROL])


@lru_cache(4096)
def _as_value(key: str, written: str) -> tuple[str, AttrValue]:
    if key in CALLEES:
        return CALLEES[key], FunctionRef(function_name(written), NO_ATTRS)
    if key in _CALLEE_LISTS:
        return _CALLEE_LISTS[key], tuple(FunctionRef(function_name(name), NO_ATTRS) for name in names_in(written))
    if key == "literal":  # only its shapes, as a string attr is taken for a setting that others may see
        return key, " ".join(re.findall(r"\b\w++\[[^\[\]]*+\]", written)).encode()
    if NUMBER.fullmatch(written):
        return key, int(written)
    if _INTEGERS.fullmatch(written):
        return key, numbers_in(written)
    return key, {"true": True, "false": False}.get(written, unquoted(written))


def manual_devices(frontend_attributes: str, meshes: str) -> int:
    """Those along the axes that Shardy calls manual. The mesh is beside them, or among the module's."""
    written = frontend_attributes.replace("\\", "")
    sizes = {name: int(size) for name, size in _MESH_AXIS.findall(meshes.replace("\\", "") + written)}
    axes = _MANUAL_AXES.search(written)
    return math.prod(sizes.get(name, 1) for name in axis_names(axes[1] if axes else ""))


def names_in(written: str) -> list[str]:
    return re.findall(NAME, written)


def in_common_form(opcode: str, attrs: Mapping[str, str]) -> Iterator[tuple[str, AttrValue]]:
    for key, written in attrs.items():
        if key == "dimensions" and opcode in _DIMENSIONS:
            axes = numbers_in(written)
            yield _DIMENSIONS[opcode], axes if opcode in ("broadcast", "transpose") else next(iter(axes), None)
        elif key.endswith(("_batch_dims", "_contracting_dims")):
            yield key.removesuffix("dims") + "dimensions", numbers_in(written)
        elif key == "window":
            fields = re.findall(r"\b(\w++)=([-\dx_]++)", written)
            yield from ((own, numbers_in(value)) for name, value in fields for own in _WINDOW.get(name, ()))
        elif key == "dim_labels":
            yield from labelled_axes(re.split("_|->", written))
        elif key == "slice":
            yield from _columns(re.findall(r"\[([^\[\]]*+)\]", written), 1, "start_indices", "limit_indices", "strides")
        elif key == "padding":
            yield from _columns(written.split("x"), 0, "edge_padding_low", "edge_padding_high", "interior_padding")
        elif key == "backend_config":
            yield from _backend_config(written)


def _columns(rows: list[str], default: int, *keys: str) -> Iterator[tuple[str, AttrValue]]:
    """Each row has an axis's three settings, of which the last may be left out."""
    settings = [(*numbers_in(row), default, default, default) for row in rows]
    return ((key, tuple(row[place] for row in settings)) for place, key in enumerate(keys))


def _backend_config(written: str) -> Iterator[tuple[str, AttrValue]]:
    """It is JSON, which older dumps quote, and which leaves out a number that is 0."""
    if found := _TRIP_COUNT.search(written):
        yield "trip_count", next(iter(numbers_in(found[1])), 0)
    if found := _SCORES.search(written):
        yield "scores_shape", numbers_in(found[1])
    yield from ((key, numbers_in(axes)) for key, axes in _DOT_AXES.findall(written))
