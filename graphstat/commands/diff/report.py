"""A Diff as people and programs see it."""

from collections.abc import Iterator
from operator import itemgetter

from graphstat.commands.diff.bodies import Change
from graphstat.commands.diff.clusters import ClusterChange
from graphstat.commands.diff.graphs import Diff
from graphstat.commands.diff.totals import Total
from graphstat.commands.sizes import at_sizes, sizes_table
from graphstat.ir.polynomial import BATCH
from graphstat.ir.tensor import Tensor
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, NAME, OP, Column, Report, Table
from graphstat.reports.values import as_data, as_text

_VALUES_SHOWN = 4
_NUMBERS = {2: "two", 3: "three"}
_VERDICTS = {True: "ok", False: "OVER"}


def report(answer: Diff, old_file: str, new_file: str, *, with_totals: bool = False) -> Report:
    """People see the totals where something differs, or where they asked for them."""
    nodes = [NAME, OP, FUNCTION]
    ops = [OP, Column("old", "count"), Column("new", "count")]
    ops.append(Column("change", value=lambda row: f"{row.new - row.old:+,}", readers="people"))
    clusters = [Column(key, readers="programs") for key in ("old", "new", "change")]
    clusters.append(Column("change", value=_cluster_sentence, readers="people"))
    changed = [
        *(Column("name", missing=""), FUNCTION, Column("field")),
        Column("old", value=lambda row: as_data(row.old), readers="programs"),
        Column("new", value=lambda row: as_data(row.new), readers="programs"),
        Column("old", value=lambda row: as_text(row.old, _VALUES_SHOWN), readers="people"),
        Column("new", value=_new_text, readers="people"),
    ]
    moved = [Column("scope", missing="(top level)")]
    moved += [Column(key, "change") for key in ("nodes", "parameters", "flops")]
    weights = [
        NAME,
        Column("change"),
        Column("max_difference", "number", lambda row: as_data(row.max_difference), missing=""),
        *(Column(key, "count", optional=True) for key in ("new_nan", "new_inf")),
        Column("is_unread", readers="programs"),
        Column("new_errors", missing="", optional=True),
    ]
    by_signature = [Column("signature"), *_TOTALS]
    is_measured = any(row.old is not None or row.new is not None for row in answer.totals)
    is_wanted = with_totals or answer.is_across_conversion or answer.differs or answer.has_limits
    title = f"Totals{at_sizes(answer.sizes)}" if is_measured and is_wanted else None
    tables = [
        Table("totals", title, _TOTALS, answer.totals, is_never_cut=True),
        Table("formulas", title and "At any size", _FORMULAS, list(_formulas(answer)), is_fact=True),
        sizes_table(answer.sizes)._replace(title=None),
        Table("signature_totals", "Other signatures", by_signature, answer.signature_totals, is_never_cut=True),
        Table("scopes", "Scopes that changed most", moved, answer.scopes, 8, totals=["nodes", "parameters", "flops"]),
        Table("weights", "Weights", weights, answer.weights, 15),
        Table("ops", "Ops", ops, answer.ops, 15),
        Table("clusters", "Clusters", clusters, answer.clusters, 15),
        Table("functions", "Functions", [NAME, Column("change")], answer.functions, 15),
        Table("added", "Added", nodes, answer.added, 15),
        Table("removed", "Removed", nodes, answer.removed, 15),
        Table("changed", "Changed", changed, answer.changed, 15),
        Table("renamed", "Renamed", [Column("old"), Column("new"), FUNCTION], answer.renamed, 5),
    ]
    facts = {"old": old_file, "new": new_file}
    says_no = bool(answer.over_limit or answer.faulty_weights) if answer.has_limits else answer.differs
    headline = _headline(answer)
    return Report("diff", facts, headline, tables, answer.diagnostics, says_no=says_no, csv_table="ops", is_brief=True)


def _verdict_on_graphs(answer: Diff) -> str:
    if answer.is_across_conversion:
        return "The inputs or the outputs differ." if answer.changed else "The inputs and the outputs are the same."
    if not answer.graphs_differ:
        return "No difference in the graphs." if answer.differs or answer.skips_weights else "No difference."
    touched = len({(row.name, row.function) for row in answer.changed})
    return f"{words.counted(len(answer.added), 'node')} added, {len(answer.removed):,} removed, {touched:,} changed"


def _headline(answer: Diff) -> list[tuple[str, str]]:
    lines = [_verdict_on_graphs(answer)]
    if answer.renamed:
        lines.append(f"{words.counted(len(answer.renamed), 'node')} renamed.")
    if answer.weights:
        lines.append(f"The weights differ in {words.counted(len(answer.weights), 'tensor')}.")
    if blown_up := [row.name for row in answer.weights if row.new_nan or row.new_inf]:
        lines.append(f"New NaN or infinity in {words.counted(len(blown_up), 'tensor')}, such as {blown_up[0]}.")
    if unread := [row.name for row in answer.weights if row.is_unread]:
        lines.append(f"The values of {words.counted(len(unread), 'tensor')} can't be compared, such as {unread[0]}.")
    if wrong := [row.name for row in answer.weights if row.new_errors and row.name not in (*blown_up, *unread)]:
        lines.append(f"New errors in {words.counted(len(wrong), 'tensor')}, such as {wrong[0]}. See graphstat weights.")
    if answer.skips_weights:
        lines.append("The values of the variables weren't compared. Add --weights for that.")
    if answer.has_limits:
        over = [row.measure + (f" of {row.signature}" if row.signature else "") for row in answer.over_limit]
        lines.append(f"Over the limit: {', '.join(over)}." if over else "Within every limit.")
    return [("", line) for line in lines]


def _amount(row: Total, number: int | None) -> str:
    text = words.size(number) if row.measure.endswith("bytes") else words.count(number)
    return f"at least {text}" if row.is_lower_bound and number is not None else text


def _change(row: Total) -> str:
    if row.old is None or row.new is None:
        return "?"
    if row.old == row.new:
        return ""
    sign, gap = "+" if row.new > row.old else "-", abs(row.new - row.old)
    amount = words.size(gap) if row.measure.endswith("bytes") else words.count(gap)
    return f"{sign}{amount} ({sign}{gap / row.old:.1%})" if row.old else sign + amount


_TOTALS = [
    Column("measure"),
    *(Column(key, readers="programs") for key in ("old", "new", "is_lower_bound", "old_formula", "new_formula")),
    Column("old", "number", lambda row: _amount(row, row.old), "people"),
    Column("new", "number", lambda row: _amount(row, row.new), "people"),
    Column("change", "number", _change, "people"),
    Column("limit", missing="", optional=True),
    Column("passed", readers="programs"),
    Column("verdict", value=lambda row: _VERDICTS.get(row.passed), readers="people", missing="", optional=True),
]


_FORMULAS = [Column(key, value=itemgetter(place)) for place, key in enumerate(("measure", "model", "formula"))]


def _formulas(answer: Diff) -> Iterator[tuple[str, str, str]]:
    beside_batch = [size for size in answer.sizes if size.name != BATCH]
    for row in (row for row in answer.totals if row.measure == "flops"):
        for model, formula in (("old", row.old_formula), ("new", row.new_formula)):
            if formula and at_sizes(beside_batch):
                yield row.measure, model, words.formula(formula)


def _new_text(row: Change) -> str:
    old, new = as_text(row.old, _VALUES_SHOWN), as_text(row.new, _VALUES_SHOWN)
    return f"{new} (other values differ)" if old == new and isinstance(row.new, Tensor) else new


def _cluster_sentence(row: ClusterChange) -> str:
    old, new = ", ".join(row.old), ", ".join(row.new)
    return {
        "added": f"{new} is new",
        "removed": f"{old} is gone",
        "changed": f"{old} gained or lost nodes" + (f", and is now {new}" if new != old else ""),
        "split": f"{old} split in {_NUMBERS.get(len(row.new), len(row.new))}: {new}",
        "merged": f"{old} merged into {new}",
        "regrouped": f"{old} regrouped as {new}",
    }[row.change]
