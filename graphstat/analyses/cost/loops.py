"""How many turns each loop of a run takes. Where neither constants nor shapes decide that, it is a named size."""

import re
from collections import defaultdict
from collections.abc import Mapping

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.names import Dimension, Names, word_for
from graphstat.analyses.shapes.turns import frame_turns, while_turns
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.frames import Frame
from graphstat.ir.polynomial import Count, symbol

_GRADIENT_BODY = re.compile(r"(.+?)(?:_rewritten)?_grad_[0-9]+(?:_rewritten)?")
_GRADIENT_SCOPE = re.compile(r".*gradients(?:_[0-9]+)?/")


class LoopTurns:
    """Of the loops of one run, asked about in their order.

    A gradient's loop may get its count through a list, a stack or a call. It is named after its forward loop.
    """

    def __init__(self, names: Names) -> None:
        self._names = names
        self._by_body: dict[str, set[Count]] = defaultdict(set)
        self.open: dict[str, Dimension] = {}
        """By name, the numbers of turns that are unknown."""

    def of_while(self, outer: BodyShapes, number: int) -> Count:
        turns = while_turns(outer, number)
        name = next((body.flow.name or "" for body in outer.callees.get(number, [])[1:]), "")
        gradient = _GRADIENT_BODY.fullmatch(name)
        if turns is None and gradient and len(forward := self._by_body[gradient[1]]) == 1:
            (turns,) = forward
        turns = self.unknown(outer.flow, outer.flow.nodes[number].name) if turns is None else turns
        self._by_body[name.removesuffix("_rewritten")].add(turns)
        return turns

    def of_frames(self, body: BodyShapes, conditions: Mapping[Frame, int]) -> dict[Frame, Count]:
        """From each frame's LoopCond."""
        by_name: dict[str, Count] = {}
        for frame in sorted(conditions, key=lambda own: len(own.name)):
            turns = frame_turns(body, conditions[frame])
            turns = by_name.get(_GRADIENT_SCOPE.sub("", frame.name)) if turns is None else turns
            by_name[frame.name] = self.unknown(body.flow, frame.name) if turns is None else turns
        return {frame: by_name[frame.name] for frame in conditions}

    def unknown(self, flow: Dataflow, loop: str) -> Count:
        name = self._names.at((flow.name, loop), f"{word_for(loop, 'loop')}_turns")
        self.open[name] = Dimension(name, loop, "turns")
        return symbol(name)
