"""The two ways to pair the nodes of an old and a new body."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from graphstat.commands.diff.structure import pair_by_structure
from graphstat.commands.diff.wrappers import in_numeric_order
from graphstat.commands.views import as_chosen, in_view
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.roles import auxiliary_roles
from graphstat.graph.scopes import without_counters
from graphstat.ir.graph import Graph, Signature, SignatureTensor
from graphstat.ops.families import SAVER_FUNCTIONS, VARIABLES
from graphstat.program import Program

MATCHES = ("name", "structure")
_COUNTERS = re.compile(r"_[0-9]+(?=(?:_[0-9]+|_grad|_rewritten|_frozen)*$)")


def are_numbered(old: Program, new: Program) -> bool:
    return container_of(old.graph).has_numbered_names and container_of(new.graph).has_numbered_names


class Matcher:
    def __init__(self, old: Program, new: Program, match: str | None) -> None:
        """Each Program is of a whole file."""
        self.is_by_structure = match == "structure"
        graphs = in_numeric_order(old.graph, new.graph) if self.is_by_structure else (old.graph, new.graph)
        self.ignores_numbers = self.is_by_structure and are_numbered(old, new)
        graphs = _with_keys_by_position(*graphs) if self.ignores_numbers else graphs
        self.old, self.new = (
            as_chosen(replace(own, graph=graph)) for own, graph in zip((old, new), graphs, strict=True)
        )
        self.pairs = cache(self._pairs)

    def stem(self, function: str) -> str:
        """TensorFlow ends a function's name with a counter that differs in each run."""
        return without_counters(function) if self.is_by_structure else _COUNTERS.sub("", function)

    def leaves_out(self, flow: Dataflow) -> bool:
        """A saver lists the variables by name, so by structure it isn't compared."""
        return self.is_by_structure and (flow.name or "").startswith(SAVER_FUNCTIONS)

    def compared(self, program: Program, flow: Dataflow | None) -> list[int]:
        if flow is None or self.leaves_out(flow):
            return []
        roles = auxiliary_roles(flow) if self.is_by_structure else {}
        return [number for number in _needed(program, flow) if roles.get(number) != "saver"]

    def _pairs(self, old: Dataflow, new: Dataflow) -> dict[int, int]:
        """From old numbers to new ones, for the nodes that are needed. By structure, the arguments too."""
        olds, news = _needed(self.old, old), _needed(self.new, new)
        if self.is_by_structure:
            wanted_old, wanted_new = {*olds, *old.arguments}, {*news, *new.arguments}
            known = _parameters(old, new) if self.ignores_numbers else self._variables(old, new)
            pairs = sorted(pair_by_structure(old, new, known).items(), key=lambda pair: pair[1])
            pairs = [pair for pair in pairs if (pair[0] in old.arguments) == (pair[1] in new.arguments)]
            return {before: after for before, after in pairs if before in wanted_old and after in wanted_new}
        old_names = {number: old.nodes[number].name for number in olds}
        new_names = {number: new.nodes[number].name for number in news}
        return pair_by_key(old_names, new_names)

    def _variables(self, old: Dataflow, new: Dataflow) -> dict[int, int]:
        """In a file, a variable is only an input of a call. What it is for shows once the calls are inlined."""
        if old.function or not (old.graph.functions and old.kinds & VARIABLES):
            return {}
        before, after = (in_view(side, "model").flows[None] for side in (self.old, self.new))
        if before is old or after is new:
            return {}
        pairs = pair_by_structure(before, after, {}).items()
        nodes = [(before.nodes[one], after.nodes[other]) for one, other in pairs]
        names = [(one.name, other.name) for one, other in nodes if one.op == other.op and one.kind in VARIABLES]
        return {old.index[one]: new.index[other] for one, other in names if one in old.index and other in new.index}


def _with_keys_by_position(old: Graph, new: Graph) -> tuple[Graph, Graph]:
    """A module's callers go by the order of its inputs and outputs, and by no name."""

    def keyed(tensors: Sequence[SignatureTensor], side: str) -> tuple[SignatureTensor, ...]:
        return tuple(replace(own, key=f"{side} {place}") for place, own in enumerate(tensors))

    def entry(graph: Graph) -> tuple[Signature, ...]:
        return tuple(
            replace(own, key=named.key, inputs=keyed(own.inputs, "input"), outputs=keyed(own.outputs, "output"))
            for own, named in zip(graph.signatures, new.signatures, strict=False)
        )

    return replace(old, signatures=entry(old)), replace(new, signatures=entry(new))


def _parameters(old: Dataflow, new: Dataflow) -> dict[int, int]:
    """Those of two entry computations, in their order. If one was added or removed, the order says little."""
    olds, news = (
        [found[0] for entry in flow.graph.signatures for own in entry.inputs if (found := flow.resolve(own.name))]
        for flow in (old, new)
    )
    return {} if old.function or len(olds) != len(news) else dict(zip(olds, news, strict=True))


def _needed(program: Program, flow: Dataflow) -> list[int]:
    needed = program.needed_numbers(flow)
    return [number for number in range(len(flow.body)) if number in needed]


def pair_by_key(olds: Mapping[int, Hashable], news: Mapping[int, Hashable]) -> dict[int, int]:
    """For each old number, the new one with the same key. Those that share a key are paired in their order."""
    free = _by_occurrence(olds)
    return {free[key]: number for key, number in _by_occurrence(news).items() if key in free}


def _by_occurrence(keys: Mapping[int, Hashable]) -> dict[tuple[Hashable, int], int]:
    seen, numbers = Counter[Hashable](), {}
    for number, key in keys.items():
        seen[key] += 1
        numbers[key, seen[key]] = number
    return numbers
