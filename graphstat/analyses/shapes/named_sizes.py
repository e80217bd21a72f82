"""Which sizes of a graph are open, once those that it ties together share a name and those that it fixes are found."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache

from graphstat.analyses.shapes import first_axes
from graphstat.analyses.shapes.assumptions import assume
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.equations import solve
from graphstat.analyses.shapes.infer import Inference
from graphstat.analyses.shapes.names import Binding, Dimension, Names
from graphstat.analyses.shapes.positions import PositionLookup, position_lookups
from graphstat.graph.branches import conditional_nodes
from graphstat.ir.graph import Function
from graphstat.ir.polynomial import BATCH, Polynomial, TooComplex, is_at_most, names_in, substituted
from graphstat.ir.requirements import Requirement
from graphstat.ir.sizes import grows
from graphstat.ops.families import CASES, IFS

_MOST_ROUNDS = 4  # each finds what the last one hid, and two are nearly always enough
_KEPT_INFERENCES = 8
_PREFERENCE = ("user", "first", "input", "data")


class NamedSizes:
    def __init__(
        self, infer: Callable[[Binding], Inference], root: Function | None, names: Names, given: Collection[str]
    ) -> None:
        """The names that the user has `given` a value are never merged into others."""
        self._infer, self.root, self.names, self._given = infer, root, names, given
        self._bound = lru_cache(_KEPT_INFERENCES)(self._bind)

    @cached_property
    def inference(self) -> Inference:
        """With a formula wherever a size is open."""
        inference = self._run(Binding(self.names))
        if not inference.given.met:
            return inference
        with suppress(TooComplex):
            inference = self._with_own_first_axes(inference)
            for _ in range(_MOST_ROUNDS):
                binding = inference.given.binding
                equal_to = self._solved(inference)
                if equal_to == binding.equal_to:
                    break
                following = self._run(binding._replace(equal_to=equal_to))
                if contradictions(following, self.root).keys() - contradictions(inference, self.root).keys():
                    break  # as when a size that is broadcast against two others is 1
                inference = following
        return inference

    def with_values(self, values: Mapping[str, int], *, keeps_names: bool = True) -> Inference:
        if not self.inference.given.met or (keeps_names and not values):
            return self.inference
        has_open_sizes = not values.keys() >= self.dimensions.keys()
        return self._bound(frozenset(values.items()), keeps_names and has_open_sizes, True)

    def as_imported(self, values: Mapping[str, int]) -> Inference:
        """An open size without a value is just unknown, as it is to TensorFlow and its converters."""
        if values and all(map(names_in, self.inference.given.binding.equal_to.values())):
            return self.with_values(values, keeps_names=False)
        is_same = "inference" in vars(self) and not self.inference.given.met
        return self.inference if is_same else self._bound(frozenset(values.items()), False, False)

    def _bind(self, values: frozenset[tuple[str, int]], keeps_names: bool, uses_found: bool) -> Inference:
        """`uses_found` is about the numbers that the graph fixes elsewhere."""
        binding = self.inference.given.binding if values or uses_found else Binding(self.names)
        equal_to = {name: size for name, size in binding.equal_to.items() if uses_found or names_in(size)}
        return self._infer(binding._replace(equal_to=equal_to, values=dict(values), keeps_names=keeps_names))

    def _run(self, binding: Binding) -> Inference:
        inference = self._infer(binding)
        inference.body_of(self.root)
        return inference

    @cached_property
    def dimensions(self) -> dict[str, list[Dimension]]:
        """By the name that they share. Those of the inputs come first, and one that an input has lists no others."""
        binding, shared = self.inference.given.binding, defaultdict[str, list[Dimension]](list)
        for dimension in sorted(self.inference.given.met, key=lambda own: (own.kind == "data", own.kind != "first")):
            formula, name = binding.formula_of(dimension), binding.name_of(dimension)
            name = name if name in self._given else str(formula)
            follows_an_input = dimension.kind == "data" and any(own.kind != "data" for own in shared.get(name, ()))
            if name.isidentifier() and not follows_an_input:
                shared[name].append(dimension)
        return dict(sorted(shared.items(), key=lambda item: item[0] != BATCH))

    @cached_property
    def requirements(self) -> list[Requirement]:
        """What the nodes that always run need of the names. No tensor that grows with them is to be empty."""
        found, sizes = dict[Requirement, None](), dict[object, None]()
        for body, numbers in always_run(self.inference, self.root) if self.dimensions else ():
            found |= dict.fromkeys(own for n in body.requirements if n in numbers for own in body.requirements[n])
            shapes = dict.fromkeys(fact.shape for number in numbers for fact in body.facts[number])
            sizes |= dict.fromkeys(size for shape in shapes for size in shape or ())
        least = [(int(grows(size)), size) for size in sizes if isinstance(size, Polynomial)]
        return [*found, *(Requirement(low, size, is_bound=True) for low, size in least if not is_at_most(low, size))]

    def assumed(self, given: Mapping[str, int]) -> dict[str, int]:
        lookups = certain_lookups(self.inference, self.root) if self.dimensions else ()
        bounds = [Requirement(own.positions, own.rows, is_bound=True) for own in lookups]
        return assume(list(self.dimensions), given, [*self.requirements, *bounds])

    def _solved(self, inference: Inference) -> dict[str, int | Polynomial]:
        """A branch, or the first turns of a loop, may show that two names are one. They can't show any more."""
        certain = [
            own
            for body, numbers in always_run(inference, self.root)
            for number in body.requirements
            if number in numbers
            for own in body.requirements[number]
        ]
        anywhere = (own for body in inference.runs for each in body.requirements.values() for own in each)
        joins = [own for own in anywhere if str(own.size).isidentifier() and str(own.other).isidentifier()]
        binding, met = inference.given.binding, inference.given.met

        def preference(dimension: Dimension) -> tuple[object, ...]:
            name = binding.name_of(dimension)
            return name not in self._given, _PREFERENCE.index(dimension.kind), name != BATCH, len(name)

        preferred = list(dict.fromkeys(map(binding.name_of, sorted(met, key=preference))))
        equations = dict.fromkeys(own for own in (*joins, *certain) if not own.is_bound)
        return solve(binding.equal_to, equations, preferred, {own.name for own in met if own.kind == "data"})

    def _with_own_first_axes(self, inference: Inference) -> Inference:
        """Each first axis is the batch, unless it is an image's height or the graph makes it something else."""
        firsts = frozenset(own.name for own in inference.given.met if own.kind == "first")
        own_names = first_axes.of_single_examples(inference, self.root) & firsts
        if len(firsts) > 1 and (first_axes.constrains_batch(inference) or self._has_batch_twice(inference)):
            own_names |= self._unlike_batch(self._run(Binding(self.names, not_batch=firsts)), firsts)
        return self._run(Binding(self.names, not_batch=frozenset(own_names))) if own_names else inference

    def _has_batch_twice(self, inference: Inference) -> bool:
        solved = self._solved(inference)
        pairs = first_axes.unlike_sizes(inference)
        return any(all(BATCH in names_in(substituted(size, solved)) for size in pair) for pair in pairs)

    def _unlike_batch(self, apart: Inference, firsts: frozenset[str]) -> set[str]:
        """From an inference in which each first axis has its own name."""
        solved = self._solved(apart)
        shared = {own.name: str(solved.get(own.name, own.name)) for own in apart.given.met}
        members, first_names = Counter(shared.values()), {shared[name] for name in firsts}
        batches, others = set[str](), {name for name in first_names if not name.isidentifier()}
        for pair in first_axes.unlike_sizes(apart):
            rows, items = (substituted(size, solved) for size in pair)
            if {str(rows + 1), str(items)} <= first_names:  # the splits of ragged rows, and their values
                others |= {str(rows + 1), str(items)}
            elif rows != items and {str(rows), str(items)} <= first_names - others:
                batch, other = sorted(map(str, (rows, items)), key=lambda own: (own not in batches, -members[own]))
                batches.add(batch)
                others.add(other)
        return {name for name in firsts if shared[name] in others}


def always_run(inference: Inference, root: Function | None) -> Iterator[tuple[BodyShapes, set[int]]]:
    """Each body that runs whatever the conditionals decide, with those of its nodes that do."""
    bodies = {inference.body_of(root): None}
    pending = list(bodies)
    for body in pending:  # which grow
        numbers = inference.needed_numbers(body) - conditional_nodes(body.flow)
        yield body, numbers
        for number, callees in body.callees.items():
            if number in numbers and body.flow.nodes[number].kind not in IFS | CASES:
                pending += [callee for callee in callees if callee not in bodies]
                bodies |= dict.fromkeys(callees)


def contradictions(inference: Inference, root: Function | None) -> dict[tuple[str | None, str], str]:
    """By function and node, why a node that always runs can't take its inputs."""
    inference.body_of(root)
    if not any(body.faults for body in inference.runs):
        return {}
    return {
        (body.flow.name, body.flow.nodes[number].name): fault.message
        for body, numbers in always_run(inference, root)
        for number, fault in body.faults.items()
        if number in numbers and fault.code == "shape-contradiction"
    }


def certain_lookups(inference: Inference, root: Function | None) -> list[PositionLookup]:
    """The lookups in a table of positions that always run."""
    inference.body_of(root)
    lookups = [own for body in inference.runs for own in position_lookups(body)]
    running = dict(always_run(inference, root)) if lookups else {}
    return [own for own in lookups if own.number in running.get(own.body, ())]


def first_overrun(inference: Inference, root: Function | None) -> PositionLookup | None:
    return next((own for own in certain_lookups(inference, root) if own.overruns), None)
