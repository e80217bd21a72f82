"""Scores graphstat's answers about TensorFlow Lite Micro against the runtime's."""

from typing import NamedTuple

import graphstat

_SMALLEST_SCORED = 1024


class Case(NamedTuple):
    loads: bool
    really_loads: bool
    arena: int | None
    real_arena: int | None

    @property
    def has_right_verdict(self):
        return self.loads == self.really_loads

    @property
    def is_exact(self):
        return self.arena == self.real_arena

    @property
    def is_close(self):
        return self.arena is not None and abs(self.arena - self.real_arena) <= 0.1 * self.real_arena


def case_of(path, really_loads, real_arena):
    graph = graphstat.load(path)
    loads = all(finding.severity != "error" for finding in graphstat.check(graph, target="micro"))
    return Case(loads, really_loads, graphstat.count_cost(graph).arena_bytes if really_loads else None, real_arena)


def _large(cases):
    return [case for case in cases if (case.real_arena or 0) >= _SMALLEST_SCORED]


def score(cases):
    loading, large = [case for case in cases if case.really_loads], _large(cases)
    return (
        f"{sum(case.has_right_verdict for case in cases)} of {len(cases)} verdicts are right; "
        f"{sum(case.is_exact for case in loading)} of {len(loading)} arenas are exact; "
        f"{sum(case.is_close for case in large)} of {len(large)} of 1 KiB or more are within 10%"
    )


def are_good(cases):
    right, large = sum(case.has_right_verdict for case in cases), _large(cases)
    return bool(cases) and right >= 0.95 * len(cases) and sum(case.is_close for case in large) >= 0.9 * len(large)
