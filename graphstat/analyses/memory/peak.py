"""The most bytes that are alive at once, when nodes run one at a time in the order of the file."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import NamedTuple, TypeAlias

from graphstat.analyses.cost.execution import NOT_FOLLOWED, Execution, Step, counted_turns
from graphstat.analyses.memory.parallel_turns import turns_at_once, waiting_tensors
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.errors import GraphstatError
from graphstat.graph.calls import calls
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.frames import find_frames
from graphstat.graph.invariants import Invariants
from graphstat.ir.polynomial import Count, TooComplex, largest, smallest, sum_of
from graphstat.ir.shape import Dims
from graphstat.ir.sizes import exact
from graphstat.ops.aliasing import Aliasing
from graphstat.ops.facts import Fact, ListData
from graphstat.ops.families import ENTERS, FUSION, STACK_POPS, STACK_PUSHES, WHILES
from graphstat.ops.rows import find_row

_Tensor: TypeAlias = tuple[int, int]
_MOST_FORMULAS = 2_000  # each is compared with several others
_SCRATCH = -1  # the port of what a node needs only while it runs


@dataclass(frozen=True, slots=True)
class LiveTensor:
    name: str
    op: str
    function: str | None
    dtype: str | None
    shape: Dims
    bytes: int
    """For a list, those of its items. In a loop, those of its copies in all the turns that run at once."""
    copies: int = 1
    """How many turns hold one."""


class _Result(NamedTuple):
    allocated: dict[_Tensor, Count]
    """The bytes of the body's own tensors that it holds."""
    arguments: list[int]
    """Those whose memory it shares."""


class Peak(NamedTuple):
    nbytes: Count
    tensors: list[LiveTensor]
    is_lower_bound: bool
    results: list[_Result]
    spent_arguments: list[int]
    """Those that the body no longer needs at its peak."""


def find_peak(execution: Execution, selected: Callable[[BodyShapes], Container[int]], invariants: Invariants) -> Peak:
    """Only the tensors of the `selected` nodes count."""
    runs: dict[BodyShapes, _Run] = {}
    for body in execution.steps:
        runs[body] = _Run(execution, body, selected(body), runs, invariants)
    return runs[execution.root].peak


def _merged(tensors: list[LiveTensor]) -> list[LiveTensor]:
    """One row for a tensor's copies in several turns."""
    merged: dict[tuple[str, str | None], LiveTensor] = {}
    for tensor in tensors:
        if other := merged.get((tensor.name, tensor.function)):
            tensor = replace(tensor, bytes=tensor.bytes + other.bytes, copies=tensor.copies + other.copies)
        merged[tensor.name, tensor.function] = tensor
    return list(merged.values())


def _counted_once(holders: Iterable[dict[_Tensor, Count]]) -> list[Count]:
    """The bytes of each. Memory that two share counts for the first."""
    totals, seen = [], set[_Tensor]()
    for held in holders:
        totals.append(sum_of(nbytes for tensor, nbytes in held.items() if tensor not in seen))
        seen.update(held)
    return totals


def _stored_in_a_turn(results: list[_Result], port: int, lists: Iterable[int]) -> dict[_Tensor, Count]:
    """An argument of a loop's body is a result of the turn before."""
    ports = [port]
    for own in ports:  # which grow
        ports += [slot for slot in results[own].arguments if slot < len(results) and slot not in (*lists, *ports)]
    return {tensor: nbytes for own in ports for tensor, nbytes in results[own].allocated.items()}


def _aliasing(flow: Dataflow, number: int) -> Aliasing:
    return find_row(flow.nodes[number].kind).aliasing


def _allocation(flow: Dataflow, output: Output | None) -> Output | None:
    """The result whose memory this one shares. None if no turn of the loop around it allocates that."""
    seen = set()
    while output and output not in seen:
        seen.add(output)
        number, inputs = output[0], flow.inputs[output[0]]
        aliasing = _aliasing(flow, number)
        shared = aliasing.shared_inputs(output[1] or 0, len(inputs)) if aliasing.shared_inputs else ()
        if aliasing.is_held_elsewhere or flow.nodes[number].kind in ENTERS:
            return None
        if coming_round := [own for own in inputs if own and flow.is_back_edge(own[0], number)]:
            output = coming_round[0]
        elif len(shared) == 1:
            output = next(iter(inputs[shared[0] :]), None)
        else:
            return output
    return None


def _capacity(list_handle: Fact) -> Count | None:
    length = list_handle.contents.length if isinstance(list_handle.contents, ListData) else None
    return exact(length) or None


def _items_kept(turns: Count | None, capacity: Count | None) -> Count | None:
    return smallest(turns, capacity) if turns and capacity else capacity or turns


def _highest(totals: list[Count]) -> Count:
    """Which moment has the most may depend on named sizes."""
    if len(distinct := dict.fromkeys(totals)) > _MOST_FORMULAS:
        raise TooComplex
    return largest(*distinct)


class _Run:
    """One run of a body. A time is a position in its order."""

    def __init__(
        self,
        execution: Execution,
        body: BodyShapes,
        selected: Container[int],
        runs: "dict[BodyShapes, _Run]",
        invariants: Invariants,
    ) -> None:
        self._body, self._flow = body, body.flow
        self._steps, self._repeats = execution.steps[body], execution.repeats[body]
        self._runs, self._invariants, self._value_of = runs, invariants, execution.value_of
        self._order = [number for number in body.flow.order if number in self._steps]
        self._time = {number: time for time, number in enumerate(self._order)}
        self._sizes: dict[_Tensor, Count | None] = {}
        self._shares: dict[_Tensor, list[_Tensor]] = {}
        """For a tensor, those that must stay alive as long as it does."""
        self._callees: dict[int, Peak] = {}
        """By the time of the call."""
        self._stored = defaultdict[Output | None, Count](int)
        """How many copies of a tensor are counted in lists."""
        self._is_lower_bound = False
        for number in self._order:
            self._add(number, self._steps[number])
        sizes = {tensor: size for tensor, size in self._sizes.items() if tensor[0] in selected}
        self._is_lower_bound |= None in sizes.values()
        self._own = {tensor: size for tensor, size in sizes.items() if size}

    def _add(self, number: int, step: Step) -> None:
        aliasing, inputs = _aliasing(self._flow, number), len(self._flow.inputs[number])
        self._is_lower_bound |= step.flops == NOT_FOLLOWED
        if aliasing.is_held_elsewhere:
            return
        if step.callees and self._flow.nodes[number].kind != FUSION:
            self._add_call(number, step)
        elif aliasing.shared_inputs:
            for port in range(len(self._body.facts[number])):
                self._shares[number, port] = self._inputs(number, *aliasing.shared_inputs(port, inputs))
            if aliasing.stored_input is not None:
                self._sizes[number, 0] = self._items_of_earlier_turns(number, aliasing.stored_input)
        elif aliasing.unstacked_input is not None:
            self._sizes[number, 0] = self._input_bytes(number, aliasing.unstacked_input)
        elif not self._flow.output_dtype((number, 0)).is_ref:
            for port, size in zip(step.sized_ports, step.output_bytes, strict=True):
                self._sizes[number, port] = size
            if aliasing.copies:
                sizes = [*(self._input_bytes(number, slot) for slot in range(inputs)), self._sizes.get((number, 0))]
                copied = compress(sizes, aliasing.copies(self._flow.nodes[number]))
                self._sizes[number, _SCRATCH] = sum_of(filter(None, copied))

    def _items_of_earlier_turns(self, store: int, slot: int) -> Count | None:
        """In a loop of Switch and Merge nodes. Two lists may hold the same tensor."""
        source = _allocation(self._flow, next(iter(self._flow.inputs[store][slot:]), None))
        turns = self._repeats.get(store, 1)
        earlier = smallest(turns, _capacity(self._body.fact((store, 0))) or turns) - 1
        uncounted = largest(earlier - self._stored[source], 0) if source else 0
        self._stored[source] += uncounted
        item = self._input_bytes(store, slot)
        return item and item * uncounted

    def _add_call(self, number: int, step: Step) -> None:
        node = self._flow.nodes[number]
        peaks = [self._runs[callee].peak for callee, truth in step.runs if self._value_of(truth)]
        self._callees[self._time[number]] = max(peaks, key=lambda peak: self._value_of(peak.nbytes))
        if node.kind in WHILES:
            self._add_parallel_turns(number, step)
        self._is_lower_bound |= any(peak.is_lower_bound for peak in peaks)
        first_input = calls(self._flow.graph, node)[0].first_input
        results = peaks[-1].results
        sizes = _counted_once(result.allocated for result in results)
        for port, result in enumerate(results):
            self._sizes[number, port] = sizes[port]
            self._shares[number, port] = self._inputs(number, *(first_input + slot for slot in result.arguments))
        if node.kind in WHILES:
            self._add_lists(number, step, results)

    def _add_lists(self, loop: int, step: Step, results: list[_Result]) -> None:
        """A list keeps something from every turn: what that turn made, or a state that the turn before made."""
        facts = {port: self._body.fact((loop, port)) for port in range(len(results))}
        known = {
            port: _items_kept(step.turns, _capacity(fact))
            for port, fact in facts.items()
            if isinstance(fact.contents, ListData)
        }
        longest_first = sorted(known, key=lambda port: self._value_of(known[port] or 0) or math.inf, reverse=True)
        items = _counted_once(_stored_in_a_turn(results, port, known) for port in longest_first)
        for port, nbytes in zip(longest_first, items, strict=True):
            self._is_lower_bound |= bool(nbytes) and known[port] is None
            self._sizes[loop, port] = nbytes * counted_turns(known[port])

    def _add_parallel_turns(self, loop: int, step: Step) -> None:
        turn, more_turns = self._runs[step.callees[-1]], turns_at_once(self._body, loop, step.turns) - 1
        waiting = waiting_tensors(self._body, loop, self._invariants) if more_turns not in (0, -1) else set()
        held = sorted(waiting & turn._own.keys())
        copies = [turn._described(tensor, self._value_of(more_turns)) for tensor in held]
        peak = self._callees[self._time[loop]]
        nbytes = peak.nbytes + more_turns * sum_of(turn._own[tensor] for tensor in held)
        tensors = _merged([*peak.tensors, *(copy for copy in copies if copy.copies)])
        self._callees[self._time[loop]] = peak._replace(nbytes=nbytes, tensors=tensors)

    def _inputs(self, number: int, *slots: int) -> list[_Tensor]:
        """Without those that come round from a later node."""
        inputs = self._flow.inputs[number]
        outputs = (inputs[slot] for slot in slots if slot < len(inputs))
        return [(own[0], own[1] or 0) for own in outputs if own and self._time.get(own[0], -1) < self._time[number]]

    def _input_bytes(self, number: int, slot: int) -> Count | None:
        return self._body.nbytes(next(iter(self._inputs(number, slot)), None))

    @cached_property
    def peak(self) -> Peak:
        last_use = self._last_uses()
        in_place = {kind for kind in self._flow.kinds if find_row(kind).aliasing.is_in_place}
        for number in self._flow.numbers_of(in_place):
            size = self._own.get((number, 0))
            spent = (tensor for tensor in self._spent(number, range(3), last_use) if self._own[tensor] == size)
            if overwritten := next(spent, None):
                last_use[overwritten] -= 1
        for time, callee in self._callees.items():
            number = self._order[time]
            first_input = calls(self._flow.graph, self._flow.nodes[number])[0].first_input
            for tensor in self._spent(number, [first_input + slot for slot in callee.spent_arguments], last_use):
                last_use[tensor] -= 1
        spans = {tensor: (self._birth(tensor[0]), last_use.get(tensor, self._time[tensor[0]])) for tensor in self._own}
        changes: list[Count] = [0] * (len(self._order) + 2)
        for tensor, (first, last) in spans.items():
            changes[first] += self._own[tensor]
            changes[last + 1] -= self._own[tensor]
        totals = list(accumulate(changes))
        for time, callee in self._callees.items():
            totals[time] += callee.nbytes
        values = list(map(self._value_of, totals))
        moment = values.index(max(values))
        nbytes = values[moment] if totals == values else _highest([totals[moment], *totals])
        alive = [self._described(tensor) for tensor, (first, last) in spans.items() if first <= moment <= last]
        alive += self._callees[moment].tensors if moment in self._callees else ()
        results = list(map(self._result, self._flow.returns))
        return Peak(nbytes, alive, self._is_lower_bound, results, self._spent_arguments(moment, last_use))

    def _spent(self, number: int, slots: Iterable[int], last_use: dict[_Tensor, int]) -> Iterator[_Tensor]:
        """The memory behind those of these inputs that no later node needs."""
        time = self._time.get(number)
        for tensor in self._inputs(number, *slots) if time is not None else ():
            while tensor not in self._own and len(self._shares.get(tensor, ())) == 1 and last_use.get(tensor) == time:
                (tensor,) = self._shares[tensor]
            if tensor in self._own and last_use.get(tensor) == time:
                yield tensor

    def _spent_arguments(self, moment: int, last_use: dict[_Tensor, int]) -> list[int]:
        is_in_place = moment < len(self._order) and _aliasing(self._flow, self._order[moment]).is_in_place
        uses = (last_use.get((number, 0), -1) for number in self._flow.arguments)
        return [slot for slot, time in enumerate(uses) if time < moment + is_in_place]

    def _birth(self, number: int) -> int:
        """A callee's peak has its results in it. A loop holds those of the turn before as well."""
        is_call = self._time[number] in self._callees and self._flow.nodes[number].kind not in WHILES
        return self._time[number] + is_call

    def _last_uses(self) -> dict[_Tensor, int]:
        flow, last_use = self._flow, {}
        for time, number in enumerate(self._order):
            for output in flow.inputs[number]:
                if output and self._time.get(output[0], -1) < time:
                    last_use[output[0], output[1] or 0] = time
        last_use |= self._uses_in_later_turns()
        sinks = [number for number in self._order if not flow.consumers[number]] if flow.function is None else []
        ends = [(number, port) for number in sinks for port in range(len(self._body.facts[number]))]
        ends += [(output[0], output[1] or 0) for output in flow.returns if output]
        last_use |= dict.fromkeys(ends, len(self._order))
        # A loop's result is what came round last, so that lives as long. Each level of nesting takes another pass.
        coming_round = {(source, 0): (merge, 0) for source, merge in flow.back_edges}
        while True:
            for tensor, shared in reversed(self._shares.items()):
                for other in shared:
                    last_use[other] = max(last_use.get(other, 0), last_use.get(tensor, 0))
            ends_of_merges = {tensor: last_use.get(merge, 0) for tensor, merge in coming_round.items()}
            longer = {tensor: time for tensor, time in ends_of_merges.items() if time > last_use.get(tensor, 0)}
            if not longer:
                return last_use
            last_use |= longer

    def _uses_in_later_turns(self) -> dict[_Tensor, int]:
        """In a loop of Switch and Merge nodes: what every turn reads, and what is pushed for the gradient's loop."""
        flow = self._flow
        try:
            frames = find_frames(flow) if self._repeats else {}
        except GraphstatError:
            return {}
        ends = {frames[number]: time for time, number in enumerate(self._order) if number in frames}
        enters = [number for number in flow.numbers_of(ENTERS) if flow.nodes[number].attrs.get("is_constant")]
        uses = {(number, 0): ends[frames[number]] for number in enters if frames.get(number) in ends}
        last_pop = max((self._time.get(number, 0) for number in flow.numbers_of(STACK_POPS)), default=0)
        pushes = (number for number in flow.numbers_of(STACK_PUSHES) if number in self._time)
        return uses | {(number, 0): max(last_pop, self._time[number]) for number in pushes}

    def _result(self, output: Output | None) -> _Result:
        held = [(output[0], output[1] or 0)] if output else []
        seen = set(held)
        for tensor in held:  # which grows
            held += [other for other in self._shares.get(tensor, ()) if other not in seen]
            seen.update(self._shares.get(tensor, ()))
        arguments = [number - len(self._flow.body) for number, _ in held if number in self._flow.arguments]
        return _Result({tensor: self._own[tensor] for tensor in held if tensor in self._own}, arguments)

    def _described(self, tensor: _Tensor, copies: int = 1) -> LiveTensor:
        flow, node = self._flow, self._flow.nodes[tensor[0]]
        nbytes = self._value_of(self._own[tensor]) * copies
        if tensor[1] == _SCRATCH:
            return LiveTensor(f"{node.name} (scratch)", node.op, flow.name, None, None, nbytes, copies)
        dtype, shape = flow.output_dtype(tensor).name, self._body.shape(tensor)
        return LiveTensor(flow.tensor_name(tensor), node.op, flow.name, dtype, shape, nbytes, copies)
