"""Would an export with fixed sizes cure a finding? The check is run again with them, as `--size` would."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from graphstat.commands.findings import Finding
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.ir.polynomial import BATCH
from graphstat.ops.remedies import remedies

_MOST_SIZES = 6
"""Of more than these, none is tried without, as each takes another check."""

Sizes: TypeAlias = Mapping[str, int]
Check: TypeAlias = Callable[[Sizes], Sequence[Finding]]
_Cause: TypeAlias = tuple[str | None, str]


class OpenSizes(NamedTuple):
    values: Sizes
    """One that the model can take, for each."""
    are_all: bool
    """An input of unknown rank has others, which have no name."""


def as_options(sizes: Sizes) -> str:
    return " ".join(f"--size {name}={value}" for name, value in sizes.items())


def with_cures(
    findings: Sequence[Finding], open_sizes: OpenSizes, check: Check
) -> tuple[list[Finding], list[Diagnostic]]:
    """Those that go away get the fewest sizes that it takes. The others no longer advise fixing any."""
    wanted = {_cause(own) for own in findings if own.may_depend_on_size}
    known = set(map(_cause, findings))
    tries: dict[frozenset[str], set[_Cause] | None] = {frozenset(): set()}

    def cured_by(sizes: Sizes) -> set[_Cause] | None:
        """None if those sizes bring trouble of their own."""
        if frozenset(sizes) not in tries:
            after = check(sizes)
            brings_trouble = any(_speaks_against(own) and _cause(own) not in known for own in after)
            tries[frozenset(sizes)] = None if brings_trouble else wanted - set(map(_cause, after))
        return tries[frozenset(sizes)]

    batch = {name: value for name, value in open_sizes.values.items() if name == BATCH}
    sizes = batch if cured_by(batch) == wanted else open_sizes.values
    cured = cured_by(sizes)
    if cured is None:
        return list(findings), []
    needed = _fewest(sizes, lambda fewer: cured_by(fewer) == cured) if cured else {}
    uncured = wanted - cured if open_sizes.are_all else set()
    findings = [_cured(own, needed) if _cause(own) in cured else own for own in findings]
    findings = [_without_size_remedy(own) if _cause(own) in uncured else own for own in findings]
    ops = sorted({own.op or "" for own in findings if own.severity == "error" and _cause(own) in uncured})
    return findings, [diagnostic("sizes-dont-cure", as_options(sizes), ops)] if sizes and ops else []


def _cause(finding: Finding) -> _Cause:
    return finding.op, finding.message


def _speaks_against(finding: Finding) -> bool:
    return finding.severity == "error" or finding.code == "unsure"


def _fewest(sizes: Sizes, suffice: Callable[[Sizes], bool]) -> Sizes:
    """The batch is first, and is the last to be left open, as people mind fixing it least."""
    for left_open in reversed([*sizes]) if len(sizes) <= _MOST_SIZES else ():
        fewer = {name: value for name, value in sizes.items() if name != left_open}
        sizes = fewer if suffice(fewer) else sizes
    return sizes


def _cured(finding: Finding, sizes: Sizes) -> Finding:
    is_batch_enough = sizes.keys() == {BATCH}
    misleads = finding.own_remedy == remedies()["fixed-batch-size"].text and not is_batch_enough
    remedy = remedies()["fixed-shapes"].text if misleads or not finding.own_remedy else finding.own_remedy
    return replace(finding, cured_by=sizes, own_remedy=remedy)


def _without_size_remedy(finding: Finding) -> Finding:
    texts = [row.text for name, row in remedies().items() if name.startswith("fixed-")]
    return replace(finding, own_remedy=None) if finding.own_remedy in texts else finding
