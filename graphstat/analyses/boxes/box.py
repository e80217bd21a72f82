"""A box, and the boxes that it opens into."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median_low


@dataclass(slots=True, eq=False)
class BoxTree:
    scope: str
    """What the names in it start with, in whole scopes."""
    first: str
    """The rest of its name. For a run of boxes, that of the first, and `last` that of the last."""
    last: str
    members: list[int]
    parts: Sequence["BoxTree"]
    """Empty for the box of one node, which is then the first member."""
    size: int
    """How many boxes of one node it has."""
    forward: int
    """How much of the forward pass it is. An op that makes a layer counts for several."""
    position: int
    """In the order of execution."""
    op_hash: int
    """The same for two boxes with the same ops."""
    repeats: int = 1
    """How many blocks it has, if its parts are all alike."""

    @classmethod
    def of(cls, parts: Sequence["BoxTree"], scope: str, first: str, last: str = "", repeats: int = 1) -> "BoxTree":
        members = list(chain.from_iterable(part.members for part in parts))
        size, op_hash = sum(part.size for part in parts), sum(part.op_hash for part in parts)
        forward, position = sum(part.forward for part in parts), median_low(part.position for part in parts)
        return cls(scope, first, last, members, parts, size, forward, position, op_hash, repeats)

    @classmethod
    def of_run(cls, parts: Sequence["BoxTree"], scope: str, repeats: int = 1) -> "BoxTree":
        """Of boxes that follow one another in that scope."""
        if len(parts) == 1:
            return parts[0]
        ends = parts[0].start_within(scope), parts[-1].end_within(scope)
        return cls.of(parts, scope, *ends, repeats)

    def start_within(self, scope: str) -> str:
        return _joined(self.scope, self.first).removeprefix(_joined(scope, ""))

    def end_within(self, scope: str) -> str:
        return _joined(self.scope, self.last or self.first).removeprefix(_joined(scope, ""))

    def title_within(self, scope: str = "") -> str:
        start = self.start_within(scope)
        return f"{start} … {self.last}" if self.last else start

    @property
    def inner_scope(self) -> str:
        """The one that its parts are in."""
        is_a_scope = not (self.last or self.first.endswith("*"))
        return _joined(self.scope, self.first).removesuffix("/") if is_a_scope else self.scope


def _joined(scope: str, name: str) -> str:
    return f"{scope}/{name}" if scope else name
