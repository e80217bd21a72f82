from graphstat.reports.golden import golden_lines
from graphstat.reports.report import Column, Report, Table, facts_of
from graphstat.xla.clustering import Clustering


def clusters_report(answer: Clustering) -> Report:
    name, op = Column("name"), Column("op")
    added = [name, op, Column("origin"), Column("pass", value=lambda row: row.added_by)]
    tables = [
        Table(
            "clusters", None, [name, Column("kind"), Column("size"), Column("ops"), Column("nodes")], answer.clusters
        ),
        Table("unclustered", None, [name, op, Column("reason")], answer.unclustered),
        Table("added_nodes", None, added, answer.added_nodes),
    ]
    facts = facts_of(answer, "source target stage function clustered_nodes unclustered_nodes")
    return Report("clusters", facts, [], tables, answer.notes, verbatim=golden_lines(answer))
