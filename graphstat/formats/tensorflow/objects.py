"""What a MetaGraph says about its variables and its saved functions, beside the graph."""

import io

from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema, wire
from graphstat.formats.tensorflow.object_graph import ObjectGraph
from graphstat.formats.tensorflow.values import Values, to_shape
from graphstat.ir.graph import SavedFunction, TensorRef
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight
from graphstat.ops.variable_names import optimizer_names


def read_objects(meta: schema.Message, values: Values) -> tuple[tuple[Weight, ...], tuple[SavedFunction, ...]]:
    """Of a TF2 SavedModel. The functions nearest to the saved object come first."""
    objects = dict(enumerate(meta.object_graph_def.nodes))
    optimizers = [number for number, own in objects.items() if own.user_object.identifier == "optimizer"]
    graph = ObjectGraph(objects, optimizers)
    variables = _variables(graph, values)
    constants = {number: own.constant.operation for number, own in objects.items() if own.HasField("constant")}
    traces, functions = meta.object_graph_def.concrete_functions, []
    for number, path in graph.paths.items():
        own = objects[number]
        for name in [*own.function.concrete_functions, own.bare_concrete_function.concrete_function_name]:
            if name in traces:
                captures = tuple(variables.get(bound) or constants.get(bound) for bound in traces[name].bound_inputs)
                functions.append(SavedFunction(".".join(path), name, captures))
    return tuple(variables.values()), tuple(functions)


def _variables(graph: ObjectGraph, values: Values) -> dict[int, Weight]:
    protos = {number: own.variable for number, own in graph.objects.items() if own.HasField("variable")}
    named_as_state = optimizer_names([proto.name for proto in protos.values()])
    variables = {}
    for number, proto in protos.items():
        if number in graph.slots or (not proto.trainable and (number in graph.state or proto.name in named_as_state)):
            role = "optimizer"
        else:
            role = "trainable" if proto.trainable and number not in graph.untrained else "other"
        tensor = Tensor(values.dtype(proto.dtype).name, to_shape(proto.shape).dims)
        variables[number] = Weight(proto.name, role, tensor, key=graph.keys.get(number))
    return variables


def trainable_nodes(meta: schema.Message) -> frozenset[str] | None:
    """Of a TF1 MetaGraph. Each item of the collection is a message whose first field names the variable's tensor."""
    if "trainable_variables" not in meta.collection_def:
        return frozenset() if "variables" in meta.collection_def else None
    collection = meta.collection_def["trainable_variables"]
    names = list(collection.node_list.value)
    try:
        for item in collection.bytes_list.value:
            fields = wire.fields(io.BytesIO(item), 0, len(item))
            names += [item[field.value : field.end].decode(errors="replace") for field in fields if field.number == 1]
    except Unreadable:
        return None
    return frozenset(TensorRef.parse(name).node for name in names)
