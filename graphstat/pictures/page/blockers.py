"""The answer of `why FILE`: what keeps the model in several clusters, the best to remove first."""

from collections.abc import Mapping
from typing import Any

from graphstat.analyses.clusters.reasons import Reason
from graphstat.commands import blockers
from graphstat.pictures.page.tables import shown_table
from graphstat.program import Program
from graphstat.render import cells
from graphstat.render.cells import printable, without_advice

MOST_RANKED = 5_000  # nodes. To rank, the clusters are predicted several times more.
NO_BLOCKERS: dict[str, Any] = {"list": [], "notes": []}


def blockers_data(program: Program, row_of: Mapping[str, int]) -> dict[str, Any]:
    """`row_of` has the nodes of the clustered graph."""
    if len(row_of) > MOST_RANKED:
        return {"list": [], "notes": [f"Blockers aren't ranked here for a graph of over {MOST_RANKED:,} nodes."]}
    answer = blockers.answer(program)
    report = blockers.report(answer)
    if (table := shown_table(report, "kinds")) is None:
        return NO_BLOCKERS
    listed = []
    for kind, line in zip(answer.kinds, table.rows, strict=True):
        texts = {column.key: cells.cell(column, column.getter(line)) for column in table.columns}
        best = kind.blockers[0]
        facts = [("Without it", texts["effect"]), ("Where", texts["scope"]), ("Why", Reason(best.reason).label)]
        facts.append(("Remedy", printable(best.advice or "")))
        members = [row_of[name] for blocker in kind.blockers for name in blocker.nodes if name in row_of]
        listed.append({"name": texts["blocker"], "rows": members, "facts": facts})
    untried = without_advice(own for own in answer.diagnostics if own.code == "untried-blockers")
    return {"list": listed, "notes": [report.headline[0][1], *untried]}
