"""How an op's results use memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphstat.ir.graph import Node


class Aliasing(NamedTuple):
    is_held_elsewhere: bool = False
    """They are the caller's, the model's weights, or counted where they were pushed."""
    is_in_place: bool = False
    """It writes over an input of its result's size, if nothing else needs that."""
    shared_inputs: Callable[[int, int], Sequence[int]] | None = None
    """From a port and the number of inputs to those whose memory that result shares."""
    stored_input: int | None = None
    """The one that it puts in a list."""
    unstacked_input: int | None = None
    """The one that it copies into a list."""
    copies: Callable[[Node], Sequence[bool]] | None = None
    """For each input, and then for the result: whether it needs a copy of that while it runs."""


ALLOCATES = Aliasing()
HELD_ELSEWHERE = Aliasing(is_held_elsewhere=True)
IN_PLACE = Aliasing(is_in_place=True)


def alias_of(slot: int) -> Aliasing:
    return Aliasing(shared_inputs=lambda port, inputs: [slot])


ALIAS = alias_of(0)


def stores(item: int, *, into: int) -> Aliasing:
    return Aliasing(shared_inputs=lambda port, inputs: [into, item], stored_input=item)
