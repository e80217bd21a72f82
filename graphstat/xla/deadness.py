"""When each node runs. A Switch leaves one of its outputs dead, and a cluster must be all dead or all alive."""

from collections.abc import Iterable, Mapping

from graphstat.errors import GraphstatError, shorten
from graphstat.registry.families import MERGES, NEXT_ITERATIONS, SWITCHES
from graphstat.registry.ops import constant_of
from graphstat.xla.conditions import Condition, Logic
from graphstat.xla.frames import Frame
from graphstat.xla.work import WorkNode

MAX_NESTING = 500
"""The time grows with the square of this, and real graphs have a handful."""


class Deadness:
    def __init__(self, frames: Mapping[WorkNode, Frame]) -> None:
        self._frames = frames
        self._logic = Logic()
        self.runs: dict[WorkNode, Condition] = {}
        self._branches: dict[WorkNode, list[Condition]] = {}

    def add(self, node: WorkNode) -> None:
        """A node outside any loop, after its inputs."""
        logic = self._logic
        inputs = [self._alive(source, port) for source, port in node.inputs]
        if node.op in MERGES:
            self.runs[node] = logic.any_of(inputs)
            return
        needs = inputs + [self.runs[source] for source in node.controls]
        if node.op in SWITCHES and len(node.inputs) > 1:
            needs = self._branch(node, needs)
        elif node.op in ("_Recv", "_HostRecv"):
            needs.append(logic.fact(f"{node.name} is sent a value"))
        self.runs[node] = logic.always if node.op == "ControlTrigger" else logic.all_of(needs)

    def add_loop(self, nodes: list[WorkNode]) -> None:
        """An outermost loop with all that is in it, after its inputs."""
        depths: dict[WorkNode, int] = {}
        for node in nodes:
            depths[node] = 1 + max((depths.get(source, 0) for source in node.forward_sources), default=0)
        nodes = sorted(nodes, key=depths.__getitem__)
        # Hope that each loop's variables all take the same turns. If that doesn't hold up, treat each on its own.
        self._solve(nodes, in_step=True)
        turns = {(self._frames[node], self.runs[node]) for node in nodes if _back_edges(node)}
        if len(turns) > len({frame for frame, _ in turns}) or any(turn.kind != "loop" for _, turn in turns):
            for node in nodes:
                del self.runs[node]
            self._solve(nodes, in_step=False)

    def _solve(self, nodes: list[WorkNode], *, in_step: bool) -> None:
        """Go round once with a stand-in for "this turn is taken", then put what that shows in its place."""
        for node in nodes:
            if any(source not in self.runs for source in _back_edges(node)):
                self.runs[node] = self._logic.fact(f"{self._frames[node].name if in_step else node.name} takes a turn")
            else:
                self.add(node)
        for node in nodes:
            if node.op not in MERGES:
                self.add(node)
            elif self.runs[node].kind == "fact" and len(_back_edges(node)) == 1:
                self._close_loop(node)

    def _close_loop(self, merge: WorkNode) -> None:
        stand_in, (back,) = self.runs[merge], _back_edges(merge)
        again = self.runs.get(back, stand_in)
        others = [part for part in again.parts if part is not stand_in]
        if again.kind == "and" and stand_in in again.parts and not any(part.mentions(stand_in) for part in others):
            starts = [self._alive(source, port) for source, port in merge.inputs if source is not back]
            start = self._logic.any_of(starts + [self.runs[source] for source in merge.controls])
            self.runs[merge] = self._logic.loop(self._frames[merge].name, start, self._logic.all_of(others))

    def _alive(self, source: WorkNode, port: int) -> Condition:
        branches = self._branches.get(source, ())
        if port < len(branches):
            return branches[port]
        # Only a NextIteration outside any loop can be unknown here.
        return self.runs.get(source) or self._logic.fact(f"{source.name} runs")

    def _branch(self, switch: WorkNode, needs: list[Condition]) -> list[Condition]:
        """Records when each output is alive, and returns what the Switch itself needs."""
        logic = self._logic
        if any(len(need.parts) > MAX_NESTING for need in needs):
            raise GraphstatError(
                f"Can't predict clusters: {shorten(switch.name)} is under more than {MAX_NESTING:,} conditions."
            )
        if switch.op != "_SwitchN":
            is_true = self._equals(switch.inputs[1], True)
            self._branches[switch] = [logic.all_of([*needs, side]) for side in (logic.negate(is_true), is_true)]
            return needs
        self._branches[switch] = branches = []
        for value in range(len(switch.ports.outputs.dtypes or ()) - 1):
            is_chosen = self._equals(switch.inputs[1], value)
            branches.append(logic.all_of([*needs, is_chosen]))
            needs = [*needs, logic.negate(is_chosen)]
        # TensorFlow takes the node itself to run just when its last branch does.
        branches.append(logic.all_of(needs))
        return needs

    def _equals(self, tensor: tuple[WorkNode, int], value: int) -> Condition:
        source, port = tensor
        constant = constant_of(source.node) if source.op == "Const" else None
        if constant and (values := constant.values(1)):
            return self._logic.always if values[0] == value else self._logic.never
        return self._logic.fact(f"{source.name}:{port} is {str(value).lower()}")


def _back_edges(node: WorkNode) -> list[WorkNode]:
    return [source for source, _ in node.inputs if source.op in NEXT_ITERATIONS] if node.op in MERGES else []


def find_conditions(
    steps: Iterable[WorkNode | list[WorkNode]], frames: Mapping[WorkNode, Frame]
) -> dict[WorkNode, Condition]:
    """`steps` are in dependency order: a node outside any loop, or all the nodes of an outermost loop."""
    deadness = Deadness(frames)
    for step in steps:
        if isinstance(step, list):
            deadness.add_loop(step)
        else:
            deadness.add(step)
    return deadness.runs
