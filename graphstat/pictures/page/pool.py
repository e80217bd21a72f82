"""What many nodes or boxes share is written once, and each has its position."""

from collections.abc import Hashable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


class Pool(dict[T, int]):
    def __missing__(self, item: T) -> int:
        self[item] = len(self)
        return self[item]
