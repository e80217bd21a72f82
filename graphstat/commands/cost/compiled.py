"""What `cost` shows only of a module that XLA has compiled."""

from collections import Counter
from collections.abc import Iterator

from graphstat.commands.cost.answer import Cost
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, NAME, OP, Column, Table

_LARGEST_BUFFERS = 20


def headline(answer: Cost) -> Iterator[tuple[str, str]]:
    if answer.allocations:
        by_purpose = Counter[str]()
        for allocation in answer.allocations:
            by_purpose[allocation.purpose] += allocation.bytes
        parts = ", ".join(f"{words.size(nbytes)} {purpose}" for purpose, nbytes in by_purpose.most_common())
        yield "XLA's memory", f"{words.size(answer.xla_bytes)}, by its buffer assignment: {parts}"


def tables(answer: Cost) -> list[Table]:
    runs = Column("runs", "count", readers="all" if answer.loops else "programs")
    shared = [FUNCTION._replace(readers="programs"), Column("scope", missing=""), runs, Column("bytes", "bytes")]
    fusions = [NAME, *shared, Column("flops", "count"), Column("flops_per_byte", "number")]
    buffers = [buffer for allocation in answer.allocations for buffer in allocation.buffers]
    largest = sorted(buffers, key=lambda buffer: -buffer.bytes)[:_LARGEST_BUFFERS]
    buffer_columns = [NAME, Column("type"), Column("bytes", "bytes"), Column("purpose")]
    fusions_title = "Fusions, by the bytes that they move. Few FLOPs per byte mean that memory sets the speed."
    collectives_title = "Collectives, by the bytes of the arrays that they exchange"
    return [
        Table("fusions", fusions_title, fusions, answer.fusions, 8, totals=["bytes", "flops"]),
        Table("collectives", collectives_title, [NAME, OP, *shared], answer.collectives, 8, totals=["bytes"]),
        Table("xla_buffers", "XLA's largest buffers, some of which share their memory", buffer_columns, largest, 5),
    ]
