"""Groups a scope's parts: blocks that repeat, names that start alike, and stretches between narrow places."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from operator import eq

from graphstat.analyses.boxes.box import BoxTree
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.scopes import without_counters
from graphstat.ops.families import INPUTS, RETURNS

CROWDED = 18
"""A scope with more parts is hard to take in."""
_MAX_PERIOD = 160
_SMALLEST_BLOCK = 8  # ops. Smaller ones are grouped only where it is crowded.
_STRETCHES, _SMALLEST_STRETCH = 10, 6
_FEW_ENDS = 6


class Grouper:
    def __init__(self, flow: Dataflow, weights: Container[int]) -> None:
        self._flow, self._weights = flow, weights

    def grouped(self, parts: Sequence[BoxTree], scope: str) -> Sequence[BoxTree]:
        """The parts are in their order of execution, and so is the result."""
        if len(parts) < 3:
            return parts
        boxes = self._with_repeats(parts, scope)
        if len(boxes) > CROWDED and (by_words := self._by_words(parts, scope)):
            boxes = self._with_repeats(by_words, scope)
        return self._in_stretches(boxes, scope)

    # Repeats.

    def _with_repeats(self, parts: Sequence[BoxTree], scope: str) -> list[BoxTree]:
        """Alike scopes have the same ops, and names that differ only in numbers. So a key is no repeat of a query."""
        keys = [hash((part.op_hash, without_counters(part.first) if part.parts else "")) for part in parts]
        boxes, done = list[BoxTree](), 0
        runs = [run for run in _runs(keys) if self._is_worth_grouping(parts, *run)]
        widths = self._widths(parts) if any(period > 1 for _, period, _ in runs) else []
        for start, period, length in runs:
            count = length // period
            if period > 1:  # a block starts where the names change most, and of such places at the narrowest
                seams = range(start + period, start + period + length % period + 1)
                start = min(seams, key=lambda seam: (_shared_words(parts, seam, scope), widths[seam])) - period
            if start < done:
                continue
            periods = (parts[place : place + period] for place in range(start, start + count * period, period))
            blocks = [BoxTree.of_run(self.grouped(own, scope), scope) for own in periods]
            repeated = BoxTree.of_run(self._in_runs(blocks, scope), scope, count)
            boxes += [*parts[done:start], repeated]
            done = start + count * period
        return [*boxes, *parts[done:]]

    @staticmethod
    def _is_worth_grouping(parts: Sequence[BoxTree], start: int, period: int, length: int) -> bool:
        if len(parts) > CROWDED:
            is_large_pair = length >= 2 and period == 1 and parts[start].size >= _SMALLEST_BLOCK
            return length // period * period >= 4 or is_large_pair
        return length // period >= 3 and sum(part.size for part in parts[start : start + period]) >= _SMALLEST_BLOCK

    def _in_runs(self, blocks: Sequence[BoxTree], scope: str) -> Sequence[BoxTree]:
        """Many blocks are grouped by tens, by hundreds and so on."""
        if len(blocks) <= CROWDED:
            return blocks
        step = 10 ** (len(str(len(blocks) - 1)) - 1)
        runs = (blocks[start : start + step] for start in range(0, len(blocks), step))
        return [BoxTree.of_run(self._in_runs(run, scope), scope, len(run)) for run in runs]

    # Words.

    def _by_words(self, parts: Sequence[BoxTree], scope: str) -> list[BoxTree] | None:
        """As `conv2_block1_*`. Words make good boxes where they name stretches of the model, not kinds of layer."""
        words = [_words(part, scope) for part in parts]
        for count in range(1, min(max(map(len, words)), 8)):
            starts = ["_".join(own[:count]) for own in words]
            spans = _dense_spans(starts, [part.size for part in parts])
            if 1 < len(spans) <= 2 * len(parts) / 3:
                return [self._named(parts[start:end], scope, f"{starts[start]}_*") for start, end in spans]
        return None

    def _named(self, parts: Sequence[BoxTree], scope: str, name: str) -> BoxTree:
        grouped = self.grouped(parts, scope)
        return grouped[0] if len(grouped) == 1 else BoxTree.of(grouped, scope, name)

    # Stretches.

    def _in_stretches(self, parts: Sequence[BoxTree], scope: str) -> Sequence[BoxTree]:
        """Cuts where the fewest tensors cross. A large part stays in sight, and so do a few inputs and results."""
        if len(parts) <= CROWDED:
            return parts
        widths, total = self._widths(parts), sum(part.size for part in parts)
        ends = [place for place, part in enumerate(parts) if self._is_an_end(part)]
        apart = {place for place, part in enumerate(parts) if part.size > total / 8}
        apart.update(ends if len(ends) <= _FEW_ENDS else ())
        length = max(len(parts) / _STRETCHES, _SMALLEST_STRETCH)
        bounds = sorted({0, len(parts), *apart, *(place + 1 for place in apart)})
        cuts = [cut for start, end in pairwise(bounds) for cut in _narrow_places(widths, start, end, length)]
        stretches = [parts[start:end] for start, end in pairwise([*cuts, len(parts)])]
        return [BoxTree.of_run(self._in_stretches(own, scope), scope) for own in stretches]

    def _is_an_end(self, part: BoxTree) -> bool:
        number, op = part.members[0], self._flow.nodes[part.members[0]].kind
        return not part.parts and (op in INPUTS or op in RETURNS or not self._flow.successors[number])

    def _widths(self, parts: Sequence[BoxTree]) -> list[int]:
        """Before each part, and after the last: how many earlier parts a later one reads."""
        place_of = {number: place for place, part in enumerate(parts) for number in part.members}
        last_read = list(range(len(parts)))
        for number, place in place_of.items():
            for output in self._flow.inputs[number]:
                if output and output[0] in place_of and output[0] not in self._weights:
                    source = place_of[output[0]]
                    last_read[source] = max(last_read[source], place)
        changes = [0] * (len(parts) + 1)
        for place, last in enumerate(last_read):
            changes[place + 1] += 1
            changes[last + 1] -= 1
        return list(accumulate(changes))


def _words(part: BoxTree, scope: str) -> list[str]:
    return part.start_within(scope).partition("/")[0].split("_")


def _shared_words(parts: Sequence[BoxTree], place: int, scope: str) -> int:
    """How many words a part's name starts with that the one before it does too."""
    return sum(takewhile(bool, map(eq, _words(parts[place - 1], scope), _words(parts[place], scope))))


def _dense_spans(keys: Sequence[str], sizes: Sequence[int]) -> list[tuple[int, int]]:
    """From a key's first place to its last, where it fills over half of that. Any other place is a span of its own."""
    counts, last = Counter(keys), {key: place for place, key in enumerate(keys)}
    spans, start = [], 0
    while start < len(keys):
        end = last[keys[start]] + 1
        is_dense = 2 * counts[keys[start]] > end - start
        if is_dense:  # by its ops too, or a large scope would be hidden under the name of the small nodes around it
            own = sum(sizes[place] for place in range(start, end) if keys[place] == keys[start])
            is_dense = 2 * own > sum(sizes[start:end])
        spans.append((start, end if is_dense else start + 1))
        counts.subtract(keys[start : spans[-1][1]])
        start = spans[-1][1]
    return spans


def _runs(keys: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each stretch that repeats at least twice: its start, its period and its length. Of several, the longest."""
    next_alike, seen = [len(keys)] * len(keys), dict[int, int]()
    for place in reversed(range(len(keys))):
        next_alike[place], seen[keys[place]] = seen.get(keys[place], len(keys)), place
    start = 0
    while start < len(keys):
        best_period, best_length, other = 0, 0, next_alike[start]
        while other < len(keys) and (period := other - start) <= _MAX_PERIOD:
            is_new = not best_period or period % best_period or period > best_length // 2
            if is_new and keys[start:other] == keys[other : other + period]:
                end = next((end for end in range(other, len(keys)) if keys[end] != keys[end - period]), len(keys))
                if end - start > best_length:
                    best_period, best_length = period, end - start
            other = next_alike[other]
        if best_period:
            yield start, best_period, best_length
        start += best_length // best_period * best_period if best_period else 1


def _narrow_places(widths: Sequence[int], start: int, end: int, length: float) -> list[int]:
    """The starts of stretches of about that length."""
    count = max(round((end - start) / length), 1)
    step, cuts = (end - start) / count, [start]
    for number in range(1, count):
        middle = start + number * step
        places = range(max(round(middle - step / 2), cuts[-1]) + 1, min(round(middle + step / 2), end - 1) + 1)
        cuts += [min(places, key=lambda place: (widths[place], abs(place - middle)))] if places else []
    return cuts
