"""The two ways to pair the nodes of an old and a new body."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from graphstat.commands.diff.structure import pair_by_structure, without_counters
from graphstat.graph.dataflow import Dataflow
from graphstat.program import Program
from graphstat.registry.families import VARIABLES

MATCHES = ("name", "structure")
_COUNTERS = re.compile(r"_[0-9]+(?=(?:_[0-9]+|_grad|_rewritten|_frozen)*$)")


class Matcher:
    def __init__(self, old: Program, new: Program, match: str) -> None:
        self.old, self.new = old, new
        self.is_by_structure = match == "structure"
        self.pairs = cache(self._pairs)

    def stem(self, function: str) -> str:
        """TensorFlow ends a function's name with a counter that differs in each run."""
        return without_counters(function) if self.is_by_structure else _COUNTERS.sub("", function)

    def _pairs(self, old: Dataflow, new: Dataflow) -> dict[int, int]:
        """From old numbers to new ones, for the nodes that are compared. By structure, the arguments too."""
        olds, news = compared_numbers(self.old, old), compared_numbers(self.new, new)
        if self.is_by_structure:
            wanted_old, wanted_new = {*olds, *old.arguments}, {*news, *new.arguments}
            pairs = sorted(pair_by_structure(old, new, self._variables(old, new)).items(), key=lambda pair: pair[1])
            pairs = [pair for pair in pairs if (pair[0] in old.arguments) == (pair[1] in new.arguments)]
            return {before: after for before, after in pairs if before in wanted_old and after in wanted_new}
        named = _by_name(old, olds)
        return {named[key]: number for key, number in _by_name(new, news).items() if key in named}

    def _variables(self, old: Dataflow, new: Dataflow) -> dict[int, int]:
        """In a file, a variable is only an input of a call. What it is for shows once the calls are inlined."""
        if old.function or not (old.graph.functions and old.ops & VARIABLES):
            return {}
        before, after = (side.in_view("model").flows[None] for side in (self.old, self.new))
        if before is old or after is new:
            return {}
        pairs = pair_by_structure(before, after, {}).items()
        nodes = [(before.nodes[one], after.nodes[other]) for one, other in pairs]
        names = [(one.name, other.name) for one, other in nodes if one.op == other.op and one.op in VARIABLES]
        return {old.index[one]: new.index[other] for one, other in names if one in old.index and other in new.index}


def compared_numbers(program: Program, flow: Dataflow | None) -> list[int]:
    needed = program.needed_numbers(flow) if flow else ()
    return [number for number in range(len(flow.body) if flow else 0) if number in needed]


def _by_name(flow: Dataflow, numbers: Iterable[int]) -> dict[tuple[str, int], int]:
    """Nodes that share a name are paired in their order."""
    seen, named = Counter[str](), {}
    for number in numbers:
        name = flow.nodes[number].name
        seen[name] += 1
        named[name, seen[name]] = number
    return named
