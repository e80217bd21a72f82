"""A file's variables, each once, and how many of their parameters are trained and how many are an optimizer's."""

import re
from collections.abc import Sequence

from graphstat.cost.weights import total
from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import text
from graphstat.model.shape import element_count
from graphstat.program import Program
from graphstat.registry.families import ENTERS, IDENTITIES, OPTIMIZERS, SLOT_NAMES, SWITCHES, VARIABLES
from graphstat.shapes.variables import Variable, find_variables, storage

_UPDATES = {f"{kind}Apply{name}" for kind in ("", "Sparse", "Resource", "ResourceSparse") for name in OPTIMIZERS}
_LEADS_TO_A_VARIABLE = IDENTITIES | SWITCHES | ENTERS | {"ReadVariableOp"}
_SLOT = re.compile(rf"(.*)/(?:{SLOT_NAMES})(?:_\d+)?")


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
            (used if slot else updated).add(flow.nodes[_holder(flow, source)].name)
    for number in flow.numbers_of(VARIABLES):  # a sparse update may be made of plain ops
        if slot_name := _SLOT.fullmatch(flow.nodes[number].name):
            used.add(slot_name[0])
            updated.update([slot_name[1]] if slot_name[1] in flow.index else [])
    return frozenset(updated), frozenset(used)


def _holder(flow: Dataflow, number: int) -> int:
    """Past reads, and past the control flow that an update may be in."""
    return flow.behind(number, lambda node: node.op in _LEADS_TO_A_VARIABLE)


def optimizer_state(program: Program) -> set[str]:
    """The variables of the main graph that `parameters_by_role` takes for an optimizer's."""
    graph, flow = program.graph, program.flows[None]
    if graph.saved_variables:
        names = {variable.name for variable in graph.saved_variables if variable.role == "optimizer"}
        nodes = (flow.nodes[number] for number in program.variables(flow))
        return {node.name for node in nodes if node.name in names or text(node.attrs.get("shared_name")) in names}
    updated, used = _updated_and_used(flow)
    return set(used - (updated if graph.trainable_nodes is None else graph.trainable_nodes))
