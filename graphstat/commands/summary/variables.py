"""A file's variables, each once, and how many of their parameters are trained and how many are an optimizer's."""

from collections.abc import Sequence

from graphstat.cost.weights import total
from graphstat.graph.dataflow import Dataflow
from graphstat.model.shape import element_count
from graphstat.program import Program
from graphstat.registry.families import IDENTITIES, OPTIMIZERS, VARIABLES
from graphstat.shapes.variables import Variable, find_variables, storage

_UPDATES = {f"{kind}Apply{name}" for kind in ("", "Sparse", "Resource", "ResourceSparse") for name in OPTIMIZERS}


def distinct_variables(program: Program, flow: Dataflow) -> list[Variable]:
    distinct = {storage(flow, number): variable for number, variable in reversed(program.variables(flow).items())}
    for function in () if flow.function else program.graph.all_functions:
        if any(node.op in VARIABLES for node in function.nodes):
            inner = program.flows.of(function)
            for number, variable in find_variables(program.flows, inner, with_arguments=False).items():
                distinct.setdefault(storage(inner, number), variable)
    return list(distinct.values())


def parameters_by_role(
    program: Program, flow: Dataflow, variables: Sequence[Variable]
) -> tuple[int | None, int | None]:
    """The trainable ones and the optimizer's. A file that doesn't say may still show it by what its optimizer does."""
    graph = program.graph
    if graph.saved_variables and flow.function is None:
        sizes = [(variable.role, element_count(variable.shape)) for variable in graph.saved_variables]
        trainable, state = (
            total(size for own, size in sizes if own == role).known for role in ("trainable", "optimizer")
        )
        return trainable, state
    updated, used = _updated_and_used(flow)
    listed = updated if graph.trainable_nodes is None else graph.trainable_nodes
    if variables and not listed and graph.trainable_nodes is None:
        return None, None
    trainable, state = (
        total(v.parameters for v in variables if v.name in names).known for names in (listed, used - listed)
    )
    return trainable, state


def _updated_and_used(flow: Dataflow) -> tuple[frozenset[str], frozenset[str]]:
    """The nodes that optimizer ops update, and those that they take beside them, such as moments."""
    updated, used = set[str](), set[str]()
    for number in flow.numbers_of(_UPDATES):
        for slot, (source, _) in enumerate(flow.data_inputs(number)):
            is_read = flow.nodes[source].op in IDENTITIES | {"ReadVariableOp"}
            holders = [variable for variable, _ in flow.data_inputs(source)] if is_read else [source]
            (used if slot else updated).update(flow.nodes[holder].name for holder in holders)
    return frozenset(updated), frozenset(used)
