from collections.abc import Sequence

from graphstat.analysis.shapes import Shapes
from graphstat.checks.findings import Finding
from graphstat.model.dtypes import LAYOUTS
from graphstat.model.shape import Dims
from graphstat.reports import words
from graphstat.reports.report import DTYPE, FUNCTION, SHAPE, Column, Report, Table, facts_of


def mlir_type(dtype: str | None, dims: Dims) -> str:
    sizes = ["*"] if dims is None else ["?" if dim is None else str(dim) for dim in dims]
    return f"tensor<{'x'.join([*sizes, LAYOUTS[dtype].mlir if dtype else '?'])}>"


def shapes_report(answer: Shapes, *, recorded: bool, mlir: bool) -> Report:
    typed = [DTYPE, SHAPE]
    if mlir:
        typed = [column._replace(readers="programs") for column in typed]
        typed.append(Column("type", value=lambda row: mlir_type(row.dtype, row.shape)))
    source = Column("source", missing="", readers="programs" if recorded else "all")
    tensors = [FUNCTION, Column("name"), Column("op"), *typed, source]
    attrs = [FUNCTION, Column("node", missing=""), Column("attr"), Column("index", "count"), *typed]
    tables = [
        Table("tensors", "Tensors", tensors, answer.tensors),
        Table("attrs", "Shapes in attrs" if recorded else None, attrs, answer.attrs),
        findings_table(answer.findings),
    ]
    cover = answer.coverage
    line = f"{words.counted(cover.tensors, 'tensor')}: " + ", ".join(
        f"{number:,} {what} ({words.percent(number, cover.tensors)})"
        for number, what in ((cover.rank_known, "with a known rank"), (cover.fully_known, "fully known"))
    )
    if losses := [f"{op} ({number:,})" for op, number in list(answer.lost_at.items())[:3]]:
        line += f". Most ranks are lost at {', '.join(losses)}"
    facts = {"coverage": facts_of(cover, "tensors rank_known fully_known"), "lost_at": answer.lost_at}
    return Report("shapes", facts, [("", line)], tables, answer.notes)


def findings_table(findings: Sequence[Finding]) -> Table:
    columns = [Column("severity"), Column("code"), FUNCTION, Column("node", missing=""), Column("message")]
    return Table("findings", "Findings", columns, findings)
