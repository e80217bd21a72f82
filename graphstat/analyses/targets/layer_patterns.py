"""What the user wrote that became these ops, such as a GELU. It is told from the structure, never from names."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from graphstat.analyses.targets.dependence import Source, Trace
from graphstat.analyses.targets.expressions import DIVISIONS, constant, readers
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Site
from graphstat.analyses.targets.tfjs_limits import has_groups
from graphstat.graph import walks
from graphstat.graph.calls import is_plain_call
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import origin_of
from graphstat.ops.families import WHILES

_CONVOLUTIONS = {"Conv2D", "Conv3D", "Conv2DBackpropInput"}
_PRODUCTS = _CONVOLUTIONS | {"MatMul", "BatchMatMulV2"}
_NEW_LISTS = {"TensorListReserve", "EmptyTensorList", "TensorListFromTensor"}
_SCALINGS = {"Mul", "Neg", *DIVISIONS}
_ADDITIONS = {"Add", "AddV2"}
_GELU_CUBIC_FACTOR = 0.044715
_TOLERANCE = 0.01  # of a constant, which may be rounded or in bfloat16


class LayerPattern(NamedTuple):
    name: str
    ops: Collection[str] | None
    """Those of its ops that a target may refuse. None is for any."""
    is_in: Callable[[Site], bool]


def _has_factor(site: Site, factor: float) -> bool:
    """Whether it multiplies by that constant, or divides by its inverse."""
    wanted = 1 / factor if site.op in DIVISIONS else factor
    values = (constant(site, slot) for slot in range(len(site.inputs)) if site.op in _SCALINGS)
    return any(value and math.isclose(abs(value), wanted, rel_tol=_TOLERANCE) for value in values)


def _operands(site: Site, ops: Collection[str]) -> list[Site]:
    """Only of a node with one of these ops."""
    return list(filter(None, map(site.origin, range(len(site.inputs))))) if site.op in ops else []


def _is_in_exact_gelu(error_function: Site) -> bool:
    """The error function of x / √2 is a factor of a product with that x."""
    scaled = list(walks.breadth_first(_operands(error_function, [error_function.op]), _scaled_operands))
    if not any(_has_factor(own, math.sqrt(0.5)) for own in scaled):
        return False
    inputs = {own for own in scaled if own.op not in _SCALINGS and any(own.trace.sources[own.number])}
    terms = [error_function, *(own for own in readers(error_function) if own.op in _ADDITIONS)]
    products = [own for term in terms for own in readers(term) if own.op == "Mul"]
    products += [own for product in products for own in readers(product) if own.op == "Mul"]
    return not inputs.isdisjoint(walks.breadth_first(products, _scaled_operands))


def _scaled_operands(site: Site) -> list[Site]:
    return _operands(site, _SCALINGS)


def _is_in_approximate_gelu(power: Site) -> bool:
    return constant(power, 1) == 3 and any(_has_factor(own, _GELU_CUBIC_FACTOR) for own in readers(power))


def _states(site: Site) -> Iterator[Site]:
    """Of the loop that the node is or feeds: what each turn multiplies by weights and hands to the next."""
    for loop in (site, *readers(site)):
        if loop.op in WHILES and loop.number in loop.trace.callees:
            body = loop.trace.callees[loop.number][-1]
            arguments = (Site(body, number) for number in body.flow.arguments)
            carried = [own for own in arguments if Source.TURN in body.source((own.number, 0))]
            if body.flow.kinds & {"TensorListGetItem", "TensorListSetItem"}:
                yield from filter(_reaches_a_product, carried)


def _reaches_a_product(state: Site) -> bool:
    reached = walks.breadth_first([state], lambda own: own.consumers() if "float" in (own.dtype or "") else ())
    return any(own.op in _PRODUCTS for own in reached)


def _is_recurrent(site: Site) -> bool:
    return any(_states(site))


def _is_recurrent_with_open_batch(site: Site) -> bool:
    shapes = (state.trace.shapes.shape((state.number, 0)) for state in _states(site))
    return any(dims and dims[0] is None for dims in shapes)


def _is_in_gradient_of_loop(site: Site) -> bool:
    """Each of its turns takes back what a turn of the loop has stored."""
    return "TensorListPopBack" in site.flow.kinds


def _is_in_gradient_of_recurrent_layer(site: Site) -> bool:
    return _is_in_gradient_of_loop(site) and not site.flow.kinds.isdisjoint(_PRODUCTS)


# The first that fits is a node's.
PATTERNS = [
    LayerPattern("exact GELU", {"Erf", "Erfc"}, _is_in_exact_gelu),
    LayerPattern("approximate GELU", {"Pow"}, _is_in_approximate_gelu),
    LayerPattern("grouped convolution", _CONVOLUTIONS, has_groups),
    LayerPattern("recurrent layer with an open batch", _NEW_LISTS, _is_recurrent_with_open_batch),
    LayerPattern("recurrent layer", _NEW_LISTS | WHILES, _is_recurrent),
    LayerPattern("gradient of a recurrent layer", None, _is_in_gradient_of_recurrent_layer),
    LayerPattern("gradient of a loop", None, _is_in_gradient_of_loop),
]


class PatternFinder:
    def __init__(self, model: Model) -> None:
        self._model = model

    def pattern_at(self, flow: Dataflow, number: int) -> str | None:
        """A call has the pattern of its function, as Keras wraps a grouped convolution in one."""
        if is_plain_call(flow.graph, flow.nodes[number]):
            sites = [own for name in flow.graph.callees(flow.nodes[number]) for own in self._by_function[name]]
            computing = [own for own in sites if own.op in _PRODUCTS]
            return _pattern_of(computing[0]) if len(computing) == 1 else None
        return _pattern_of(Site(self._traces[flow], number)) if flow in self._traces else None

    @cached_property
    def _traces(self) -> dict[Dataflow, Trace]:
        traces = walks.breadth_first([self._model.trace], lambda trace: chain(*trace.callees.values()))
        return {trace.flow: trace for trace in traces}

    @cached_property
    def _by_function(self) -> dict[str | None, list[Site]]:
        """By the function that has them in the file."""
        sites = defaultdict(list)
        for flow, trace in self._traces.items():
            for number in range(len(flow.nodes)):
                sites[origin_of(flow, number).function].append(Site(trace, number))
        return sites


def _pattern_of(site: Site) -> str | None:
    fitting = (row.name for row in PATTERNS if (row.ops is None or site.op in row.ops) and row.is_in(site))
    return next(fitting, None)
