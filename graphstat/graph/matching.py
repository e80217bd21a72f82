"""The tests that a selection puts to each node."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from graphstat.model.attrs import AttrValue, FunctionRef, text
from graphstat.model.dtypes import DType, proto_name
from graphstat.model.graph import Node, TensorRef
from graphstat.model.shape import Shape, format_dims
from graphstat.options import Selection
from graphstat.registry.ops import attr

NodeTest: TypeAlias = Callable[[str | None, Node], bool]
"""It gets the name of the node's function too."""


def node_tests(selection: Selection) -> list[NodeTest]:
    """All but that of its cluster, which the node alone doesn't tell."""
    tests: list[NodeTest] = []
    if selection.ops:
        op_matches = _globs(selection.ops)
        tests.append(lambda _, node: op_matches(node.op))
    if selection.names:
        name_matches = _globs([*selection.names, *(TensorRef.parse(name).node for name in selection.names)])
        tests.append(lambda _, node: name_matches(node.name))
    if selection.devices:
        # The end of a device's name is enough, in either spelling.
        endings = [f"*[/:]{device.lstrip('/')}" for device in selection.devices]
        device_matches = _globs([*selection.devices, *endings], re.IGNORECASE)
        tests.append(lambda _, node: device_matches(node.device))
    if selection.attrs:
        attr_tests = [_attr_test(*written.partition("=")) for written in selection.attrs]
        tests.append(lambda _, node: any(test(node) for test in attr_tests))
    return tests


def _globs(patterns: Sequence[str], flags: int = 0) -> Callable[[str], bool]:
    """A pattern also matches itself, as a name may have brackets in it."""
    expression = re.compile("|".join(map(fnmatch.translate, patterns)), flags)
    return lambda name: name in patterns or expression.match(name) is not None


def _attr_test(key: str, equals: str, wanted: str) -> Callable[[Node], bool]:
    if not equals:
        return lambda node: key in node.attrs
    matches = _globs([wanted, re.sub(r"[\s\[\]\"']", "", wanted)])
    number = _number(wanted)

    def test(node: Node) -> bool:
        value = attr(node, key)
        if isinstance(value, float) and number is not None:  # the file holds a float32
            return abs(value - number) <= 1e-6 * abs(number)
        return any(map(matches, _spellings(value)))

    return test


def _number(written: str) -> float | None:
    try:
        return float(written)
    except ValueError:
        return None


def _spellings(value: AttrValue) -> Iterator[str]:
    if isinstance(value, tuple):  # the whole list, or any one item
        yield ",".join(next(_spellings(item), "") for item in value)
        yield from (spelling for item in value for spelling in _spellings(item))
    elif isinstance(value, DType) and value.name:
        short = proto_name(value.name)
        yield from (value.name, short, f"DT_{short.upper()}")
    elif isinstance(value, Shape):
        yield from (format_dims(value.dims).strip("[]").replace("?", unknown) for unknown in ("?", "-1"))
    elif isinstance(value, FunctionRef):
        yield value.name
    elif isinstance(value, bytes):
        yield text(value) or ""
    elif isinstance(value, int | float):
        yield from (str(value).lower(), str(value))
