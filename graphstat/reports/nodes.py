"""The reports of `nodes`, `show` and `path`."""

from graphstat.analysis.nodes import Nodes
from graphstat.analysis.path import NodePath
from graphstat.analysis.show import Link, NodeDetail
from graphstat.model.shape import format_dims
from graphstat.reports import words
from graphstat.reports.report import DTYPE, FUNCTION, SHAPE, Column, Report, Table, facts_of
from graphstat.reports.values import as_data, as_text


def nodes_report(answer: Nodes) -> Report:
    where = [Column(key, missing="", optional=True) for key in ("device", "cluster")]
    table = Table("nodes", "", [Column("name"), Column("op"), FUNCTION, *where, Column("inputs")], answer.nodes)
    return Report("nodes", {}, [("", words.counted(len(answer.nodes), "node"))], [table], answer.notes)


def show_report(answer: NodeDetail, first_values: int) -> Report:
    name, op = Column("name"), Column("op", missing="(missing)")
    carried = [
        *(column._replace(readers="programs") for column in (Column("edge"), DTYPE, SHAPE)),
        Column("carries", value=_carried, readers="people"),
    ]
    attrs = [(key, as_text(value, first_values)) for key, value in answer.attrs.items()]
    attrs += [(key, f"{as_text(value, first_values)} (default)") for key, value in answer.defaults.items()]
    attr_columns = [Column("attr", value=lambda row: row[0]), Column("value", value=lambda row: row[1])]
    tables = [
        Table("inputs", "Inputs", [name, op, *carried], answer.inputs),
        Table("outputs", "Outputs", [name, DTYPE, SHAPE], answer.outputs),
        Table("consumers", "Consumers", [name, op, Column("reads", missing=""), *carried], answer.consumers),
        Table("attrs", "Attrs", attr_columns, attrs, is_fact=True),
    ]
    facts = facts_of(answer, "name op function device cluster")
    headline = [(key.capitalize(), value) for key, value in facts.items() if value is not None]
    facts |= {key: as_data(getattr(answer, key), first_values) for key in ("attrs", "defaults")}
    return Report("show", facts, headline, tables, answer.notes)


def _carried(link: Link) -> str:
    return "control" if link.edge == "control" else f"{link.dtype or '?'} {format_dims(link.shape)}"


def path_report(answer: NodePath) -> Report:
    table = Table("path", "", [Column("name"), Column("op"), Column("edge", missing="")], answer.path, 200)
    length = words.counted(len(answer.path) - 1, "edge") if answer.path else "No path."
    headline = [("", f"{length} in {answer.function}" if answer.function and answer.path else length)]
    return Report("path", {"function": answer.function}, headline, [table], answer.notes, says_no=not answer.path)
