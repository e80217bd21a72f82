"""What should I change first? Each blocker, with the clusters that the model would have without it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeAlias

from graphstat.analyses.clusters.blockers import Blocker, find_blockers
from graphstat.analyses.clusters.boundaries import main_scope
from graphstat.analyses.clusters.reasons import Reason
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.ops.families import ENTERS
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import Column, Report, Table, facts_of

BUDGET = 50_000
"""Nodes, over all the predictions that are made again."""
MIN_TRIES = 4
_NAMED_OPS = 3
_ADVISED = 4

_Try: TypeAlias = tuple[Blocker, ...]


@dataclass(frozen=True, slots=True)
class RankedBlocker:
    nodes: tuple[str, ...]
    ops: tuple[str, ...]
    scope: str | None
    reason: str
    clusters_without: int | None
    """None if it wasn't tried."""
    advice: str | None
    is_at_edge: bool
    """It doesn't lie on a path from a cluster to a cluster."""


@dataclass(frozen=True, slots=True)
class EqualBlockers:
    """Those with the same ops and the same reason."""

    blockers: tuple[RankedBlocker, ...]
    clusters_without: int | None
    """Without all of them."""


@dataclass(frozen=True, slots=True)
class Blockers(Diagnosed):
    clusters: int
    clusters_without_any: int | None
    blockers: tuple[RankedBlocker, ...]
    """The best to remove comes first."""
    kinds: tuple[EqualBlockers, ...]
    diagnostics: tuple[Diagnostic, ...]


def answer(program: Program) -> Blockers:
    analysis = program.clusters_of(program.entry[0])
    clustering, prediction, _ = analysis.explained
    flow, blockers = prediction.marked_flow, find_blockers(prediction)
    names = {blocker: tuple(flow.nodes[number].name for number in blocker.numbers) for blocker in blockers}
    between = {blocker for blocker in blockers if any(map(analysis.surroundings.is_between, names[blocker]))}
    kinds = _kinds(sorted(blockers, key=lambda blocker: (blocker not in between, -len(blocker.numbers))))
    tries = islice(dict.fromkeys(_likeliest_first(kinds)), max(BUDGET // max(len(flow.nodes), 1), MIN_TRIES))
    without = {own: analysis.clusters_without([n for blocker in own for n in blocker.numbers]) for own in tries}

    def ranked(blocker: Blocker) -> RankedBlocker:
        exclusion, own = blocker.exclusion, names[blocker]
        fed = [flow.nodes[number].name for number in blocker.numbers if flow.inputs[number]]
        facts = own, blocker.ops, main_scope(fed or own), exclusion.reason.value, without.get((blocker,))
        return RankedBlocker(*facts, exclusion.advice or None, blocker not in between)

    equals = [EqualBlockers(_best_first(list(map(ranked, kind))), without.get(kind)) for kind in kinds]
    every = _best_first([blocker for kind in equals for blocker in kind.blockers])
    untried = sum(blocker.clusters_without is None for blocker in every)
    notes = [diagnostic("untried-blockers", untried, len(every), len(without))] if untried else []
    return Blockers(
        clusters=len(clustering.clusters),
        clusters_without_any=without.get(tuple(chain.from_iterable(kinds))),
        blockers=every,
        kinds=tuple(sorted(equals, key=_rank)),
        diagnostics=(*program.entry[1], *clustering.diagnostics, *notes),
    )


def _kinds(blockers: Sequence[Blocker]) -> list[_Try]:
    kinds = defaultdict(list)
    for blocker in blockers:
        kinds[blocker.exclusion.reason, _in_words(blocker.ops, blocker.exclusion.reason)].append(blocker)
    return list(map(tuple, kinds.values()))


def _likeliest_first(kinds: Sequence[_Try]) -> Iterator[_Try]:
    """All of them at once, then each kind at once, then one of each kind in turn."""
    yield from filter(None, [tuple(chain.from_iterable(kinds)), *kinds])
    yield from ((blocker,) for turn in zip_longest(*kinds) for blocker in turn if blocker)


def _rank(row: RankedBlocker | EqualBlockers) -> tuple[bool, bool, int]:
    """To have no cluster at all is the worst."""
    return row.clusters_without is None, not row.clusters_without, row.clusters_without or 0


def _best_first(blockers: Sequence[RankedBlocker]) -> tuple[RankedBlocker, ...]:
    return tuple(sorted(blockers, key=_rank))


def _in_words(ops: Sequence[str], reason: str) -> str:
    if reason == Reason.CONTROL_FLOW and "ControlTrigger" not in ops[:1]:
        return "a loop" if ENTERS.intersection(ops) else "a conditional"
    if reason == Reason.REF_VARIABLE:
        return "reference variables"
    return ", ".join(ops[:_NAMED_OPS]) + (f" and {len(ops) - _NAMED_OPS} more" if len(ops) > _NAMED_OPS else "")


class _Row(NamedTuple):
    scope: str
    blocker: str
    effect: str


def report(answer: Blockers) -> Report:
    keys = "nodes ops scope reason clusters_without advice"
    columns = [Column(key) for key in _Row._fields]
    rows = [_row(kind, answer.clusters) for kind in answer.kinds]
    tables = [
        Table("blockers", None, [Column(key) for key in keys.split()], answer.blockers),
        Table("kinds", "", columns, rows, 12, is_fact=True),
    ]
    useful = [kind.blockers[0] for kind in answer.kinds if _gains(kind, answer.clusters)]
    footer = list(dict.fromkeys((_in_words(own.ops, own.reason), _cause_and_advice(own)) for own in useful[:_ADVISED]))
    facts = facts_of(answer, "clusters clusters_without_any")
    return Report("why", facts, [("", _headline(answer))], tables, answer.diagnostics, footer=footer)


def _gains(kind: EqualBlockers, clusters: int) -> bool:
    return kind.clusters_without is not None and (kind.clusters_without < clusters or not clusters)


def _cause_and_advice(blocker: RankedBlocker) -> str:
    return f"({Reason(blocker.reason).label}) {blocker.advice or ''}".strip()


def _headline(answer: Blockers) -> str:
    has = f"The model has {words.counted(answer.clusters, 'cluster')}"
    if not answer.blockers:
        hint = " Ask why two stay apart with: graphstat why FILE cluster_0 cluster_1" if answer.clusters > 1 else ""
        return f"{has}, and no op that XLA can't take.{hint}"
    would = words.count(answer.clusters_without_any)
    return f"{has} and {words.counted(len(answer.blockers), 'blocker')}. With none, it would have {would}."


def _row(kind: EqualBlockers, clusters: int) -> _Row:
    best, *others = kind.blockers
    name = _in_words(best.ops, best.reason)
    effect = _effect(clusters, best.clusters_without, is_at_edge=best.is_at_edge)
    if others:
        name += f", and {len(others):,} like it"
        together = _effect(clusters, kind.clusters_without, is_at_edge=all(own.is_at_edge for own in kind.blockers))
        alone = "" if best.clusters_without in (None, kind.clusters_without) else f"; this one: {best.clusters_without}"
        effect = f"all {len(kind.blockers):,}: {together}{alone}"
    return _Row(best.scope or best.nodes[0], name, effect)


def _effect(clusters: int, without: int | None, *, is_at_edge: bool) -> str:
    if without is None:
        return "not tried"
    if without != clusters:
        return f"{words.counted(clusters, 'cluster')} become{'s' if clusters == 1 else ''} {without:,}"
    return "no gain, at the model's edge" if is_at_edge else "no gain alone"
