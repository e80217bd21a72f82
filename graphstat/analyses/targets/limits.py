"""The forms of an op that a tool refuses, although it has the op."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.errors import shorten
from graphstat.ir.attrs import many, text
from graphstat.ops.kernels import plain_values
from graphstat.ops.support import Support

_HANDLES = ("resource", "variant")  # which the ops that make them answer for


class Limit(NamedTuple):
    ops: Collection[str]
    applies: Callable[[Site], bool]
    code: str
    message: str
    """`{op}` stands for the node's op."""


def limits_passed(site: Site, limits: Sequence[Limit]) -> Iterator[Obstacle]:
    for limit in limits:
        if site.op in limit.ops and limit.applies(site):
            yield site.obstacle(limit.code, limit.message.format(op=site.op))


def refused_attrs(site: Site, tool: str, own: Support) -> Iterator[Obstacle]:
    spec = site.flow.operations[site.number].spec
    types = {each.name for each in spec.attrs if each.kind == "type"} if spec else set()
    for key, allowed in own.needs.items():
        (value, *_) = plain_values(site.attr(key)) or [None]
        if value is not None and value not in allowed and value not in _HANDLES:
            message = f"{tool} has no {site.op} with {key}={shorten(str(value))}."
            if key in types:
                yield site.obstacle("unsupported-type", message + other_dtype(str(value), allowed))
            else:
                yield site.obstacle("unsupported-attr", message)


def other_dtype(refused: str, allowed: Collection[object]) -> str:
    """A sentence on the usual dtype of the same kind, if the tool has the op for that."""
    usual = "float32" if "float" in refused else "int32" if "int" in refused else None
    return f" It has one for {usual}." if usual in allowed else ""


def pools_channels(pool: Site) -> bool:
    layout = text(pool.attr("data_format")) or ""
    windows = (many(pool.attr(key), int) or () for key in ("ksize", "strides"))
    return any(axis in "NC" and size != 1 for own in windows for axis, size in zip(layout, own, strict=False))


def is_dilated(convolution: Site) -> bool:
    return any(rate != 1 for rate in many(convolution.attr("dilations"), int) or ())
