"""Holds each node to the table of what a converter takes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.limits import Limit, limits_passed, refused_attrs
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site, in_words
from graphstat.errors import shorten
from graphstat.graph.calls import MUST_COMPILE, is_marked, is_plain_call
from graphstat.ops.families import ARGUMENTS, RETURNS, V1_CONTROL_FLOW
from graphstat.ops.support import KnownSizes, Support, support


class Converter(NamedTuple):
    target: str
    name: str
    limits: Sequence[Limit]
    exceptions: Mapping[str, Callable[[Site], bool]]
    """Whether a node is in a form that it takes, although the table speaks against its op or its dtype."""

    def obstacles(self, site: Site) -> Iterator[Obstacle]:
        own = support(self.target, site.op)
        if site.op in ARGUMENTS | RETURNS or is_plain_call(site.flow.graph, site.node):
            return
        if site.op in self.exceptions and self.exceptions[site.op](site):
            yield from limits_passed(site, self.limits)
        elif site.op in V1_CONTROL_FLOW and own.since is None:
            yield site.obstacle("unsure", f"{self.name} takes this control flow only if it can rebuild If and While.")
        elif own.since is None:
            yield site.obstacle("unsupported-op", f"{self.name} has no {shorten(site.op)}.")
        elif own.is_unconfirmed:
            yield site.obstacle("unsure", f"{self.name} takes {site.op} only in some forms.")
        else:
            yield from refused_attrs(site, self.name, own)
            yield from self._operands(site, own)
            yield from self._shapes(site, own)
            yield from limits_passed(site, self.limits)

    def _operands(self, site: Site, own: Support) -> Iterator[Obstacle]:
        for operand, since in own.constant.items():
            if since is None and (source := varying(site, operand)):
                message = f"{self.name} needs a constant {operand} for {site.op}, and it depends on {in_words(source)}."
                yield site.obstacle("not-constant", message)
        consumers = site.flow.consumers[site.number]
        if own.first_output_only and any(site.flow.input_port(*consumer) for consumer in consumers):
            yield site.obstacle("unsupported-op", f"{self.name} has only the first output of {site.op}.")

    def _shapes(self, site: Site, own: Support) -> Iterator[Obstacle]:
        yield from too_many_dimensions(site, self.name, own)
        if own.known_sizes and _lacks_sizes(site, own.known_sizes):
            message = f"{self.name} needs a fixed shape for the {own.known_sizes.of} of {site.op}."
            yield site.obstacle("unsupported-shape", message)


def too_many_dimensions(site: Site, tool: str, own: Support) -> Iterator[Obstacle]:
    rank = max(len(fact.shape or ()) for fact in (*site.inputs, site.result()))
    if own.max_rank and rank > own.max_rank:
        message = f"{tool} has {site.op} for at most {own.max_rank} dimensions."
        yield site.obstacle("unsupported-shape", message)


def translated(model: Model, tool: Simplifications) -> list[Site]:
    """The nodes that a converter must translate. It doesn't fold a ShapeN as it does a Shape."""
    sites = model.live_nodes(tool)
    if any(node.op == "ShapeN" for _, nodes in model.flows.graph.bodies() for node in nodes):
        shapes = [site for site in model.live_nodes(tool._replace(folds=False)) if site.op == "ShapeN"]
        sites += (site for site in shapes if not _is_gone_with_given_sizes(site))
    return list(dict.fromkeys(sites))


def _is_gone_with_given_sizes(shapes: Site) -> bool:
    """The gradient of a concatenation has a ShapeN only if a size is open when it is traced."""
    is_given = any(fact.input_change for fact in shapes.inputs) and not any(shapes.trace.sources[shapes.number])
    return is_given and any(reader.op == "ConcatOffset" for reader in shapes.consumers())


def calls_left(model: Model, tool: str) -> Iterator[Obstacle]:
    """For a tool that counts on TensorFlow to inline every call."""
    for flow, number in model.calls_in_file:
        if is_marked(flow.graph, flow.nodes[number], MUST_COMPILE):
            message = f"{tool} has no calls, and TensorFlow doesn't inline a function that is marked {MUST_COMPILE}."
            yield Obstacle("unsupported-op", flow, number, message)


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
