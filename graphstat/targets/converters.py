"""Holds each node to the table of what a converter takes."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from graphstat.errors import shorten
from graphstat.graph.calls import is_plain_call
from graphstat.registry.families import ARGUMENTS, RETURNS, V1_CONTROL_FLOW
from graphstat.registry.kernels import plain_values
from graphstat.registry.ops import attr
from graphstat.registry.support import KnownSizes, Support, support
from graphstat.targets.dependence import Source
from graphstat.targets.site import Obstacle, Rule, Site, in_words

FIX_SIZES = "Export the model with fixed input shapes. --input and --batch show whether that is enough."
_HANDLES = ("resource", "variant")  # which the ops that make them answer for


class Converter(NamedTuple):
    target: str
    name: str
    rules: Mapping[str, Rule]
    """For the ops that it takes only in some patterns."""
    exceptions: Mapping[str, Callable[[Site], bool]]
    """Whether a node is in a form that it takes, although the table speaks against its op or its dtype."""

    def obstacles(self, site: Site) -> Iterator[Obstacle]:
        own = support(self.target, site.op)
        if site.op in ARGUMENTS | RETURNS or is_plain_call(site.flow.graph, site.node):
            return
        if site.op in self.exceptions and self.exceptions[site.op](site):
            return
        if site.op in V1_CONTROL_FLOW and own.since is None:
            yield site.obstacle("unsure", f"{self.name} takes this control flow only if it can rebuild If and While.")
        elif own.since is None:
            yield site.obstacle("unsupported-op", f"{self.name} has no {shorten(site.op)}.")
        elif own.is_unconfirmed:
            yield site.obstacle("unsure", f"{self.name} takes {site.op} only in some forms.")
        else:
            yield from self._attrs(site, own)
            yield from self._operands(site, own)
            yield from self._shapes(site, own)
            if site.op in self.rules:
                yield from self.rules[site.op](site)

    def _attrs(self, site: Site, own: Support) -> Iterator[Obstacle]:
        spec = site.flow.operations[site.number].spec
        types = {each.name for each in spec.attrs if each.kind == "type"} if spec else set()
        for key, allowed in own.needs.items():
            (value, *_) = plain_values(attr(site.node, key)) or [None]
            if value is not None and value not in allowed and value not in _HANDLES:
                code = "unsupported-type" if key in types else "unsupported-attr"
                yield site.obstacle(code, f"{self.name} has no {site.op} with {key}={shorten(str(value))}.")

    def _operands(self, site: Site, own: Support) -> Iterator[Obstacle]:
        for operand, since in own.constant.items():
            if since is None and (source := varying(site, operand)):
                message = f"{self.name} needs a constant {operand} for {site.op}, and it depends on {in_words(source)}."
                yield site.obstacle("not-constant", message, FIX_SIZES if source == Source.INPUT_SHAPE else None)
        consumers = site.flow.consumers[site.number]
        if own.first_output_only and any(site.flow.input_port(*consumer) for consumer in consumers):
            yield site.obstacle("unsupported-op", f"{self.name} has only the first output of {site.op}.")

    def _shapes(self, site: Site, own: Support) -> Iterator[Obstacle]:
        rank = max(len(fact.shape or ()) for fact in (*site.inputs, site.result()))
        if own.max_rank and rank > own.max_rank:
            message = f"{self.name} has {site.op} for at most {own.max_rank} dimensions."
            yield site.obstacle("unsupported-shape", message, "Reshape to fewer dimensions around it.")
        if own.known_sizes and _lacks_sizes(site, own.known_sizes):
            message = f"{self.name} needs a fixed shape for the {own.known_sizes.of} of {site.op}."
            yield site.obstacle("unsupported-shape", message, FIX_SIZES)


def varying(site: Site, operand: str) -> Source:
    """A converter turns the variables that are only read into constants."""
    return site.source(operand) & ~Source.VARIABLE


def _lacks_sizes(site: Site, needed: KnownSizes) -> bool:
    dims = site.dims(needed.of)
    if dims is None:
        return True
    if not needed.axes:
        return bool(dims) and set(dims) == {None}
    if len(needed.axes) == needed.rank:
        return None in dims
    # At another rank than the one tried, an axis in the first half is taken to count from the start.
    axes = [axis if 2 * axis < needed.rank else axis - needed.rank for axis in needed.axes]
    return any(-len(dims) <= axis < len(dims) and dims[axis] is None for axis in axes)


def fft_of_real(site: Site) -> Iterator[Obstacle]:
    """TFLite and tf2onnx both rewrite it to an FFT of real numbers."""
    producer = site.producer(0)
    if not producer or producer.op != "Cast":
        yield site.obstacle("unsupported-op", "FFT converts only right after a Cast from real numbers.")
