"""The whole comparison: of the graphs, of their totals and of their weights."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

from graphstat.commands import sizes
from graphstat.commands.diff import conversion, totals
from graphstat.commands.diff.graphs import Diff, compare_graphs
from graphstat.commands.diff.matching import MATCHES, Matcher, are_numbered
from graphstat.commands.diff.measures import Pair, measure_alike, other_signatures
from graphstat.commands.diff.scopes import scope_changes
from graphstat.commands.diff.totals import MEASURES, Limit, Total
from graphstat.commands.diff.weight_changes import weight_changes
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, require_choice
from graphstat.graph.scopes import without_counters
from graphstat.ops.families import VARIABLES
from graphstat.program import Program

if TYPE_CHECKING:
    from graphstat.analyses.weights.stored import Stored


@dataclass(frozen=True)
class DiffOptions:
    ignored_attrs: Collection[str] = ()
    match: str | None = None
    """By default by name, unless a compiler has numbered the names."""
    weights: bool = False
    limits: Mapping[str, str] | None = None
    totals: bool = False
    """Even for a large model."""
    depth: int | None = None


def answer(old: Program, new: Program, options: DiffOptions) -> Diff:
    """Each Program is of a whole file."""
    require_choice("match", options.match, MATCHES)
    options = replace(options, match=options.match or ("structure" if are_numbered(old, new) else "name"))
    limits = {measure: Limit.parse(measure, written) for measure, written in (options.limits or {}).items()}
    if conversion.is_across_conversion(old, new):
        if options.weights:
            raise GraphstatError(
                "A converter renames, merges and transposes the weights, so --weights can't pair them."
            )
        return _with_totals(conversion.compare_terminals(old, new), old, new, limits, options.depth)
    diff = compare_graphs(Matcher(old, new, options.match), options.ignored_attrs)
    diagnostics = list(diff.diagnostics)
    diagnostics += _renaming_diagnostics(old, new, diff, options) if options.match == "name" else ()
    if options.weights:
        renamed = {row.old: row.new for row in diff.renamed}
        changes, more = weight_changes(_stored(old), _stored(new), renamed if options.match == "structure" else None)
        diff, diagnostics = replace(diff, weights=tuple(changes)), diagnostics + more
    else:
        diff = replace(diff, skips_weights=any(not side.flows[None].kinds.isdisjoint(VARIABLES) for side in (old, new)))
    if not (limits or options.totals) and (totals.is_large(old) or totals.is_large(new)):
        diagnostics.append(diagnostic("no-totals", totals.MAX_NODES))
        unknown = tuple(Total(measure, None, None) for measure in MEASURES)
        return replace(diff, totals=unknown, diagnostics=tuple(diagnostics))
    return _with_totals(replace(diff, diagnostics=tuple(diagnostics)), old, new, limits, options.depth)


def of_checkpoints(old: "Stored", new: "Stored") -> Diff:
    """They have no graphs, so only their values can differ."""
    changes, diagnostics = weight_changes(old, new, None)
    return Diff((), (), (), (), (), (), tuple(diagnostics), weights=tuple(changes))


def _stored(file: Program) -> "Stored":
    from graphstat.analyses.weights.stored import NO_VALUES, WHERE_VALUES_ARE, stored_with

    stored = stored_with(file.graph)
    if NO_VALUES in stored.faults:
        raise GraphstatError(f"{file.graph.file}: the values of its variables aren't in this file. {WHERE_VALUES_ARE}")
    return stored


def _with_totals(diff: Diff, old: Program, new: Program, limits: Mapping[str, Limit], depth: int | None) -> Diff:
    before, after, diagnostics = pair = measure_alike(old, new)
    _require_sizes(pair)
    others = tuple(totals.compare_other_signatures(old, new, limits))
    measures = conversion.measures(pair) if diff.is_across_conversion else MEASURES
    diff = replace(diff, totals=tuple(totals.compare_totals(pair, measures, limits)), signature_totals=others)
    if not (before.has_cost and after.has_cost):
        return diff
    scopes = scope_changes(before, after, [(row.old, row.new) for row in diff.renamed], depth)
    scopes = [] if diff.is_across_conversion else scopes
    named = tuple(
        size if size.name in new.shape_options.choices else replace(size, source="assumed")
        for size in after.cost.sizes or before.cost.sizes
    )
    if not (diff.differs or limits):
        diagnostics = []
    else:
        diagnostics += [*sizes.assumptions(named), *pair.faster_growth()]
    if diff.differs and not limits:
        diagnostics += filter(None, [pair.mismatch("flops")])
        diagnostics += [diagnostic("one-signature")] if other_signatures(new) else []
    failing = [name for name in after.model.must_compile_functions if new.as_file.compile_errors(name)]
    diagnostics += [diagnostic("cannot-compile", name)._replace(file=new.graph.file) for name in failing]
    return replace(diff, scopes=tuple(scopes), sizes=named, diagnostics=(*diff.diagnostics, *diagnostics))


def _require_sizes(pair: Pair) -> None:
    """A name may be that of either model, or of another signature."""
    sides, given = (pair.old, pair.new), pair.new.file.shape_options.values
    models = chain((side.model.cost_sizes for side in sides), (side.file.sizes for side in sides))
    sizes.require_names(given, models, [name for side in sides if given for name in side.model.execution.open_loops])
    for side in sides:
        sizes.require_possible(side.model.cost_sizes, side.model.shape_options.values)


def _renaming_diagnostics(old: Program, new: Program, graphs: Diff, options: DiffOptions) -> Iterator[Diagnostic]:
    if not (graphs.added and graphs.removed):
        return
    may_be_all = Counter(row.op for row in graphs.added) == Counter(row.op for row in graphs.removed)
    is_worth_trying = may_be_all and not totals.is_large(new)
    if is_worth_trying and not compare_graphs(Matcher(old, new, "structure"), options.ignored_attrs).graphs_differ:
        yield diagnostic("only-names")
        return
    added = {(row.op, without_counters(row.name)) for row in graphs.added}
    removed = {(row.op, without_counters(row.name)) for row in graphs.removed}
    if may_be_all or added & removed:
        yield diagnostic("maybe-renamed")
