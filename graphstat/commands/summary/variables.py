"""A file's variables, each once, and how many of their parameters are trained and how many are an optimizer's."""

from collections.abc import Sequence

from graphstat.analyses.cost.parameters import total
from graphstat.analyses.shapes.variables import Variable, find_variables, storage
from graphstat.analyses.weights.roles import node_roles
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import text
from graphstat.ops.families import VARIABLES, WEIGHT
from graphstat.program import Program


def distinct_variables(program: Program, flow: Dataflow) -> list[Variable]:
    distinct = {storage(flow, number): variable for number, variable in reversed(program.variables(flow).items())}
    for function in () if flow.function else program.graph.all_functions:
        if any(node.kind in VARIABLES or node.kind == WEIGHT for node in function.nodes):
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
        sizes = [(variable.role, variable.tensor.size) for variable in graph.saved_variables]
        trainable, state = (
            total(size for own, size in sizes if own == role).known for role in ("trainable", "optimizer")
        )
        return trainable, state
    roles = node_roles(flow)
    if variables and roles.trainable is None:
        return None, None
    trainable, state = (total(v.parameters for v in variables if v.name in (names or ())).known for names in roles)
    return trainable, state


def optimizer_state(program: Program) -> set[str]:
    """The variables of the main graph that `parameters_by_role` takes for an optimizer's."""
    graph, flow = program.graph, program.flows[None]
    if graph.saved_variables:
        names = {variable.name for variable in graph.saved_variables if variable.role == "optimizer"}
        nodes = (flow.nodes[number] for number in program.variables(flow))
        return {node.name for node in nodes if node.name in names or text(node.attrs.get("shared_name")) in names}
    return set(node_roles(flow).optimizer)
