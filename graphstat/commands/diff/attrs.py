"""Compares attrs by what they mean."""

import fnmatch
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from graphstat.model.attrs import Attrs, AttrValue, FunctionRef

# Attrs in which TensorFlow keeps a number that differs in each run.
_COUNTED = {
    "_gradient_op_type": re.compile(rb"-[0-9]+$"),
    "_user_specified_name": re.compile(rb"^[0-9]+$"),
}
_NAMES_A_FUNCTION = ("forward_function_name", "backward_function_name", "_original_func_name")


class Side(NamedTuple):
    functions: Mapping[str, str]
    """From a function's name here to the name that both sides know it by."""
    clusters: Mapping[str, str]


class AttrComparer:
    def __init__(self, old: Side, new: Side, ignored: Collection[str]) -> None:
        self._old, self._new = old, new
        self._ignored = re.compile("|".join(map(fnmatch.translate, ignored)) or "(?!)")

    def ignores(self, key: str) -> bool:
        return self._ignored.match(key) is not None

    def differences(self, old: Attrs, new: Attrs) -> Iterator[tuple[str, AttrValue, AttrValue]]:
        for key in sorted(old.keys() | new.keys()):
            one, other = old.get(key), new.get(key)
            if not self.ignores(key) and _meaning(self._old, key, one) != _meaning(self._new, key, other):
                yield key, one, other


def _meaning(side: Side, key: str, value: AttrValue) -> object:
    if isinstance(value, tuple):
        return [_meaning(side, key, item) for item in value] or None
    if isinstance(value, FunctionRef):
        attrs = {name: _meaning(side, name, inner) for name, inner in value.attrs.items()}
        return side.functions.get(value.name, value.name), attrs
    if isinstance(value, bytes) and key in _COUNTED:
        return _COUNTED[key].sub(b"", value)
    if isinstance(value, bytes) and (key == "_XlaCluster" or key in _NAMES_A_FUNCTION):
        name = value.decode(errors="backslashreplace")
        return (side.clusters if key == "_XlaCluster" else side.functions).get(name, name)
    # As text, NaN equals itself, and 1, 1.0 and true differ.
    return repr(value) if isinstance(value, int | float) else value
