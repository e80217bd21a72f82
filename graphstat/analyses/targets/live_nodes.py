"""The nodes that a compiler or a converter must translate: those left once it has folded and dropped what it can."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from graphstat.analyses.targets.dependence import Source, Trace
from graphstat.analyses.targets.site import Site
from graphstat.graph import walks
from graphstat.ops.families import CASES, IFS, TABLES, VARIABLE_READS
from graphstat.ops.kernels import find_kernel


class Simplifications(NamedTuple):
    frozen: Source = Source.NONE
    """What the tool takes for constant."""
    drops: Callable[[Site], bool] = lambda site: False
    """Whether it removes a node that is there only for its side effect."""
    picks_branches: bool = False
    """It replaces a conditional on a constant by the branch that is taken."""
    folds: bool = True


def live_nodes(root: Trace, outputs: list[int], tool: Simplifications) -> Iterator[Site]:
    """Whether an edge counts depends on its port, and calls lead into other bodies, so this is no walk of a graph."""

    @cache
    def effects(trace: Trace) -> list[int]:
        return [number for number in range(len(trace.flow.body)) if has_effect(Site(trace, number))]

    def has_effect(site: Site) -> bool:
        if site.number in site.trace.callees:
            return any(map(effects, _branches(site, tool)))
        spec = site.flow.operations[site.number].spec
        is_stateful = spec is None or (spec.is_stateful and site.op not in VARIABLE_READS | TABLES)
        return is_stateful and not tool.drops(site)

    def needed(trace: Trace, numbers: Iterable[int]) -> list[Site]:
        return [Site(trace, number) for number in numbers if number not in trace.flow.arguments]

    def needs(site: Site) -> Iterator[Site]:
        if not is_folded(site):
            yield from needed(site.trace, [source for source, _ in site.flow.data_inputs(site.number)])
            for callee in _branches(site, tool):
                yield from needed(callee, [*(output[0] for output in callee.flow.returns if output), *effects(callee)])

    is_folded = cache(lambda site: tool.folds and _is_folded(site, tool))
    return filterfalse(is_folded, walks.breadth_first(needed(root, [*outputs, *effects(root)]), needs))


def _is_folded(site: Site, tool: Simplifications) -> bool:
    """A tool computes a constant with TensorFlow's own CPU kernel."""
    sources = site.trace.sources[site.number]
    is_constant = bool(sources) and not any(source & ~tool.frozen for source in sources)
    dtypes = {dtype.name for dtype in site.flow.output_dtypes(site.number)}
    return is_constant and bool(dtypes) and "variant" not in dtypes and find_kernel(site.node, "CPU") is not None


def _branches(site: Site, tool: Simplifications) -> list[Trace]:
    callees = site.trace.callees.get(site.number, [])
    selector = site.inputs[0].values if callees and site.op in IFS | CASES and tool.picks_branches else None
    if not selector or not isinstance(selector[0], int):
        return callees
    position = int(not selector[0]) if site.op in IFS else selector[0]
    return [callees[position if 0 <= position < len(callees) else -1]]
