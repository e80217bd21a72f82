"""The constants that fill a model's lookup tables. Only an initializer reads them, so no view has them."""

from collections.abc import Collection

from graphstat.errors import TooLarge
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import text
from graphstat.ir.graph import INITIALIZER, Node
from graphstat.ops.families import CONSTANTS, SAVER_FUNCTIONS, TABLES
from graphstat.passes.inline import inline_calls
from graphstat.passes.prune import prune

_FILLS = {"InitializeTable", "InitializeTableV2", "LookupTableImport", "LookupTableImportV2"}


def table_constants(file: Dataflows, tables: Collection[Node]) -> list[tuple[str | None, Node]]:
    """With each, the function that has it. `tables` are nodes of the file or of a view."""
    wanted = set(map(_table_name, tables))
    is_tfjs = INITIALIZER in file.graph.function_by_name
    flow = file[INITIALIZER] if is_tfjs else _initializers(file)
    fills = [number for number in flow.numbers_of(_FILLS) if _fills(flow, number) & wanted]
    sources = [flow.nodes[number] for number in sorted(walks.ancestors(flow.digraph, fills))]
    return [(flow.name, node) for node in sources if node.kind in CONSTANTS]


def _initializers(file: Dataflows) -> Dataflow:
    """The part of the main graph that fills tables, with its calls inlined."""
    main = file[None]

    def may_fill(node: Node) -> bool:
        called = [name for name in file.graph.callees(node) if not name.startswith(SAVER_FUNCTIONS)]
        is_saver = node.name.startswith("save")
        return not is_saver and (node.kind in _FILLS or any(file[name].kinds & _FILLS for name in called))

    flow = prune(main, names := [node.name for node in main.nodes if may_fill(node)])
    try:
        return inline_calls(file, flow, names)
    except TooLarge:
        return flow


def _fills(flow: Dataflow, number: int) -> set[str]:
    sources = (flow.nodes[source] for source, _ in flow.data_inputs(number))
    return {_table_name(node) for node in sources if node.kind in TABLES}


def _table_name(table: Node) -> str:
    return text(table.attrs.get("shared_name")) or table.name
