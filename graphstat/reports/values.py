"""An attr's value, for programs and for people."""

import base64
import math
from array import array
from collections.abc import Mapping
from typing import Any

from graphstat.errors import shorten
from graphstat.ir.attrs import AttrRef, FunctionRef
from graphstat.ir.dtypes import DType
from graphstat.ir.shape import Shape, format_dims
from graphstat.ir.tensor import Tensor

FIRST_VALUES = 16


def as_data(value: object, limit: int = FIRST_VALUES) -> Any:
    """What strict JSON can hold. A tensor gives its first values."""
    match value:
        case Tensor():
            return {"dtype": value.dtype, "shape": value.shape, "values": as_data(value.values(limit))}
        case tuple() | list():
            return [as_data(item, limit) for item in value]
        case Mapping():
            return {key: as_data(item, limit) for key, item in value.items()}
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return {"base64": base64.b64encode(value).decode()}
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        case complex():
            return {"real": as_data(value.real), "imag": as_data(value.imag)}
        case DType():
            return value.name
        case Shape():
            return value.dims
        case FunctionRef():
            return {"function": value.name, "attrs": as_data(value.attrs, limit)}
        case AttrRef():
            return {"placeholder": value.name}
    return value


def as_text(value: object, limit: int = FIRST_VALUES) -> str:
    match value:
        case Tensor():
            kind, values = f"{value.dtype or '?'} {format_dims(value.shape)}", value.values(limit) if limit else []
            if values is None:
                return f"{kind}, values not in the file"
            shown = list(map(as_text, values))
            if len(values) < (value.size or 0):
                shown.append("...")
            return f"{kind}: {', '.join(shown)}" if values else kind
        case tuple() | list():
            return f"[{', '.join(as_text(item, limit) for item in value)}]"
        case bytes():
            return f'"{shorten(value[:800].decode(errors="backslashreplace"), 200)}"'
        case bool():
            return str(value).lower()
        case float():
            return _shortest(value)
        case complex():
            return f"{_shortest(value.real)}+{_shortest(value.imag)}j".replace("+-", "-")
        case DType():
            return (value.name or "?") + ("_ref" if value.is_ref else "")
        case Shape():
            return format_dims(value.dims)
        case FunctionRef():
            attrs = ", ".join(f"{key}={as_text(item, limit)}" for key, item in sorted(value.attrs.items()))
            return f"{value.name}({attrs})"
        case AttrRef():
            return f"${value.name}"
    return "(none)" if value is None else str(value)


def _shortest(number: float) -> str:
    """With the fewest digits that identify it: among float32 numbers if it is one, else among float64 ones."""
    kind = "f" if array("f", [number])[0] == number else "d"
    spellings = (f"{number:.{digits}g}" for digits in range(6, 18))
    return next((text for text in spellings if array(kind, [float(text)])[0] == number), str(number))
