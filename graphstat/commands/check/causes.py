"""A target's findings as people read them: one row for each cause, which leads with the layers that have it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from graphstat.commands.check.fixed_sizes import as_options
from graphstat.commands.findings import Finding
from graphstat.reports import words

_MOST_LAYERS = 4


class Cause(NamedTuple):
    file: str
    findings: Sequence[Finding]

    @property
    def finding(self) -> Finding:
        return self.findings[0]

    @property
    def nodes(self) -> int | None:
        """One node may be in several findings, as when two of its operands are at fault."""
        counts = defaultdict[str | None, Counter[str]](Counter)
        for own in self.findings:
            counts[own.op][own.message] += own.nodes or 0
        return sum(max(by_message.values()) for by_message in counts.values()) or None

    @property
    def ops(self) -> list[str]:
        return list(dict.fromkeys(own.op for own in self.findings if own.op))

    @property
    def place(self) -> str | None:
        """The node, if that is in no layer or is itself at fault."""
        layers = list(dict.fromkeys(layer for own in self.findings for layer in own.layers))
        return _listed(layers) if layers and self.finding.op else self.finding.node

    @property
    def message(self) -> str:
        first = self.finding
        if first.code == "resolver":
            return "The ops to register are below."
        pattern = f"{first.pattern[0].upper()}{first.pattern[1:]}: " if first.pattern else ""
        others = len({own.message for own in self.findings}) - 1
        return pattern + first.message + (f" And {others:,} more like it." if others else "")


def causes(file: str, findings: Sequence[Finding]) -> list[Cause]:
    """A pattern is one cause for all its ops that one change cures. Each fault of the graph needs its own repair."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for own in findings:
        what = own.pattern or (own.op, own.message)
        cause = own.severity, own.code, what, own.remedy, bool(own.cured_by), own.signatures
        groups[cause if own.op else own].append(own)
    return [Cause(file, group) for group in groups.values()]


def _listed(layers: Sequence[str]) -> str:
    """What they share is written once, as in `encoder/{block_0, block_1}/dense`."""
    if len(layers) == 1:
        return layers[0]
    paths = [layer.split("/") for layer in layers]
    start = _shared_start([path[:-1] for path in paths])
    paths = [path[len(start) :] for path in paths]
    end = _shared_start([path[:0:-1] for path in paths])[::-1]
    middles = ["/".join(path[: len(path) - len(end)]) for path in paths]
    more = f" and {len(layers) - _MOST_LAYERS:,} more" if len(layers) > _MOST_LAYERS else ""
    listed = ", ".join(middles[:_MOST_LAYERS]) + more
    return "/".join([*start, f"{{{listed}}}", *end]) if start or end else listed


def _shared_start(paths: Sequence[Sequence[str]]) -> list[str]:
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))]


def cure_in_words(findings: Sequence[Finding]) -> str | None:
    """What the second check showed."""
    cured = [own for own in findings if own.cured_by]
    if not cured:
        return None
    errors = [own for own in findings if own.severity == "error" and not own.cured_by]
    unsure = [own for own in findings if own.code == "unsure" and not own.cured_by]
    left = f"{words.counted(len(errors), 'error')} ({_ops(errors)})" if errors else "no error"
    doubt = f" graphstat is still unsure of {_ops(unsure)}." if unsure else ""
    sizes = cured[0].cured_by or {}
    change = f"fixing {'that size' if len(sizes) == 1 else 'those sizes'} in the export"
    return f"Checked again with {as_options(sizes)}: {change} cures {_ops(cured)}, and leaves {left}.{doubt}"


def _ops(findings: Sequence[Finding]) -> str:
    return ", ".join(dict.fromkeys(own.op or own.code for own in findings))
