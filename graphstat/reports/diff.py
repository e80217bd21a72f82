from graphstat.analysis.diff import Diff
from graphstat.diff.bodies import Change
from graphstat.diff.clusters import ClusterChange
from graphstat.model.tensor import Tensor
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, Column, Report, Table
from graphstat.reports.values import as_data, as_text

_VALUES_SHOWN = 4
_NUMBERS = {2: "two", 3: "three"}


def diff_report(answer: Diff, old_file: str, new_file: str) -> Report:
    nodes = [Column("name"), Column("op"), FUNCTION]
    ops = [Column("op"), Column("old", "count"), Column("new", "count")]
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
    tables = [
        Table("ops", "Ops", ops, answer.ops, 15),
        Table("clusters", "Clusters", clusters, answer.clusters, 15),
        Table("functions", "Functions", [Column("name"), Column("change")], answer.functions, 15),
        Table("added", "Added", nodes, answer.added, 15),
        Table("removed", "Removed", nodes, answer.removed, 15),
        Table("changed", "Changed", changed, answer.changed, 15),
    ]
    touched = len({(row.name, row.function) for row in answer.changed})
    counts = f"{words.counted(len(answer.added), 'node')} added, {len(answer.removed):,} removed, {touched:,} changed"
    headline = [("", counts if answer.differs else "No difference.")]
    return Report("diff", {"old": old_file, "new": new_file}, headline, tables, answer.notes, says_no=answer.differs)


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
