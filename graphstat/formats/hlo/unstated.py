"""The type of an instruction whose text states none. Its sizes are left to the shape rules."""

from collections.abc import Mapping, Sequence

from graphstat.formats.hlo.syntax import Form, TupleType, Type, leaves
from graphstat.formats.hlo.types import array_type
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import TensorType
from graphstat.ir.shape import Shape

_FIXED = {"compare": "pred[]", "is-finite": "pred[]", "get-dimension-size": "s32[]"}
_OF_THEIR_CALLEE = {"call": "to_apply", "fusion": "calls", "map": "to_apply", "while": "body"}
_COMPLEX = {"float32": "complex64", "float64": "complex128"}
_PARTS = {whole: part for part, whole in _COMPLEX.items()}
# Each takes so many operands for each of its results, apart from a scatter's indices.
_VARIADIC = {"reduce": 2, "reduce-window": 2, "scatter": 2, "sort": 1}
_NEED_ONE = ("convert", "bitcast", "bitcast-convert", "custom-call", "reshape", "topk")


def unstated_type(form: Form, operands: Sequence[Type], results: Mapping[str, Type]) -> Type | None:
    """`results` are those of the computations so far. None if the text must state it."""
    opcode = form.opcode
    if opcode == "tuple":
        return TupleType(tuple(operands))
    if opcode == "after-all":
        return array_type("token[]")
    if opcode == "conditional":
        branches = form.attrs.get("true_computation") or form.attrs.get("branch_computations", "")
        return results.get(branches.strip("{ %}").partition(",")[0])
    if opcode in _OF_THEIR_CALLEE:
        result = results.get(form.attrs.get(_OF_THEIR_CALLEE[opcode], "").removeprefix("%"))
        return _of_any_shape(leaves(result)[0].dtype.name) if opcode == "map" and result and leaves(result) else result
    dtypes = [own.dtype.name for own in operands if isinstance(own, TensorType)]
    if not dtypes or len(dtypes) < len(operands) or opcode in _NEED_ONE:
        return None
    if (count := len(dtypes) // _VARIADIC.get(opcode, len(dtypes))) > 1:
        return TupleType(tuple(map(_of_any_shape, dtypes[:count])))
    return _of_any_shape(_dtype(opcode, dtypes[-1 if opcode == "select" else 0]))


def _dtype(opcode: str, of_operand: str | None) -> str | None:
    if opcode in _FIXED:
        return array_type(_FIXED[opcode]).dtype.name
    if opcode == "complex":
        return _COMPLEX.get(of_operand or "")
    return _PARTS.get(of_operand or "", of_operand) if opcode in ("abs", "real", "imag") else of_operand


def _of_any_shape(dtype: str | None) -> TensorType:
    return TensorType(DType(dtype), Shape(None))
