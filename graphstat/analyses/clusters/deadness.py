"""When each node runs. A Switch leaves all but one of its outputs dead, and a cluster must be all dead or all alive."""

from collections.abc import Iterable, Mapping, Sequence

from graphstat.analyses.clusters import conditions
from graphstat.analyses.clusters.conditions import ALWAYS, NEVER, Condition, Outcome, Turn, all_of, any_of, only
from graphstat.errors import GraphstatError, shorten
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.frames import Frame
from graphstat.ops.families import MERGES, NEXT_ITERATIONS, SWITCHES, V1_CONTROL_FLOW
from graphstat.ops.ops import constant_of

MAX_NESTING = 500
"""The time grows with the square of this, and real graphs have a handful."""
_RECEIVES = frozenset({"_Recv", "_HostRecv"})


def find_conditions(flow: Dataflow, frames: Mapping[int, Frame], steps: Iterable[Sequence[int]]) -> list[Condition]:
    """`steps` are in dependency order. Each is one node outside any loop, or all the nodes of an outermost loop."""
    if flow.ops.isdisjoint(V1_CONTROL_FLOW | _RECEIVES):
        return [ALWAYS] * len(flow.nodes)
    solver = _Solver(flow, frames)
    for numbers in steps:
        if numbers[0] in frames:
            solver.solve_loop(numbers)
        else:
            solver.solve_node(numbers[0])
    return [solver.runs.get(number, ALWAYS) for number in range(len(flow.nodes))]


class _Solver:
    def __init__(self, flow: Dataflow, frames: Mapping[int, Frame]) -> None:
        self._flow = flow
        self._frames = frames
        self.runs: dict[int, Condition] = {}
        self._branches: dict[int, list[Condition]] = {}
        """For each Switch, when each of its outputs is alive."""
        self._distinct: dict[Condition, Condition] = {}

    def _set(self, number: int, condition: Condition) -> None:
        """Equal conditions become one object, so that comparing those that hold them needn't go deep."""
        self.runs[number] = self._distinct.setdefault(condition, condition)

    def solve_node(self, number: int) -> None:
        flow = self._flow
        node = flow.nodes[number]
        needs = [self._alive(*output) for output in flow.data_inputs(number)]
        if node.op in MERGES:
            self._set(number, any_of(needs))
            return
        needs += [self.runs[source] for source in flow.controls[number]]
        if node.op in _RECEIVES:
            needs.append(only(Outcome(f"{node.name} is sent a value")))
        condition = ALWAYS if node.op == "ControlTrigger" else all_of(needs)
        if node.op in SWITCHES and len(flow.inputs[number]) > 1:
            branches = self._branches[number] = self._split(number, condition)
            if node.op == "_SwitchN":  # TensorFlow takes the node itself to run just when its last branch does
                condition = branches[-1]
        self._set(number, condition)

    def _alive(self, source: int, port: int) -> Condition:
        branches = self._branches.get(source, ())
        if port < len(branches):
            return branches[port]
        if source not in self.runs:  # a NextIteration outside any loop
            return only(Outcome(f"{self._flow.nodes[source].name} runs"))
        return self.runs[source]

    def _split(self, switch: int, condition: Condition) -> list[Condition]:
        node = self._flow.nodes[switch]
        if len(condition) > MAX_NESTING:
            problem = f"{shorten(node.name)} is under more than {MAX_NESTING:,} conditions"
            raise GraphstatError(f"Can't predict clusters: {problem}.")
        if node.op != "_SwitchN":
            is_true, is_false = self._test(switch, True)
            return [all_of([condition, is_false]), all_of([condition, is_true])]
        branches = []
        for value in range(len(self._flow.operations[switch].ports.outputs.dtypes or ()) - 1):
            is_chosen, is_passed_over = self._test(switch, value)
            branches.append(all_of([condition, is_chosen]))
            condition = all_of([condition, is_passed_over])
        return [*branches, condition]

    def _test(self, switch: int, value: int) -> tuple[Condition, Condition]:
        """When the Switch's selector has this value, and when it hasn't."""
        _, (source, port), *_ = self._flow.data_inputs(switch)
        selector = self._flow.nodes[source]
        constant = constant_of(selector) if selector.op == "Const" else None
        if constant and (values := constant.values(1)):
            return (ALWAYS, NEVER) if values[0] == value else (NEVER, ALWAYS)
        outcome = Outcome(f"{selector.name}:{port} is {str(value).lower()}")
        return only(outcome), only(outcome.opposite)

    def solve_loop(self, numbers: Sequence[int]) -> None:
        """An outermost loop with all that is in it. Its variables are treated apart if they take different turns."""
        depths: dict[int, int] = {}
        for number in numbers:
            sources = self._flow.forward_predecessors[number]
            depths[number] = 1 + max((depths.get(source, 0) for source in sources), default=0)
        numbers = sorted(numbers, key=depths.__getitem__)
        variables = [number for number in numbers if self._next_values(number)]
        self._propagate(numbers, {number: self._frames[number].name for number in variables})
        turns = {(self._frames[number], self.runs[number]) for number in variables}
        is_one_for_each_loop = len(turns) == len({frame for frame, _ in turns})
        if not (is_one_for_each_loop and all(_is_lone(turn, Turn) for _, turn in turns)):
            for number in numbers:
                del self.runs[number]
            self._propagate(numbers, {number: self._flow.nodes[number].name for number in variables})

    def _propagate(self, numbers: Sequence[int], unknowns: Mapping[int, str]) -> None:
        """Once with a named unknown for "this turn is taken" at each variable's Merge, and once to replace it."""
        for number in numbers:
            if number in unknowns and not all(source in self.runs for source in self._next_values(number)):
                self._set(number, only(Outcome(f"{unknowns[number]} takes a turn")))
            else:
                self.solve_node(number)
        for number in numbers:
            if self._flow.nodes[number].op not in MERGES:
                self.solve_node(number)
            elif _is_lone(self.runs[number], Outcome) and len(self._next_values(number)) == 1:
                self._replace_unknown(number)

    def _replace_unknown(self, merge: int) -> None:
        """That works if the next turn comes when this one is taken and something holds that doesn't depend on it."""
        flow, this_turn = self._flow, self.runs[merge]
        (next_value,) = self._next_values(merge)
        next_turn = self.runs.get(next_value, this_turn)
        goes_on = next_turn - this_turn
        if this_turn < next_turn and not conditions.mentions(goes_on, *this_turn):
            starts = [self._alive(source, port) for source, port in flow.data_inputs(merge) if source != next_value]
            starts += [self.runs[source] for source in flow.controls[merge]]
            self._set(merge, only(Turn(self._frames[merge].name, any_of(starts), goes_on)))

    def _next_values(self, number: int) -> list[int]:
        flow = self._flow
        if flow.nodes[number].op not in MERGES:
            return []
        return [source for source, _ in flow.data_inputs(number) if flow.nodes[source].op in NEXT_ITERATIONS]


def _is_lone(condition: Condition, kind: type) -> bool:
    return len(condition) == 1 and isinstance(next(iter(condition)), kind)
