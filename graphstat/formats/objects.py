"""What a MetaGraph says about its variables and its saved functions, beside the graph."""

import io
from collections.abc import Iterable

from graphstat.formats import schema, wire
from graphstat.formats.reading import Unreadable
from graphstat.formats.values import Values, to_shape
from graphstat.model.graph import SavedFunction, SavedVariable, TensorRef


def read_objects(meta: schema.Message, values: Values) -> tuple[tuple[SavedVariable, ...], tuple[SavedFunction, ...]]:
    """Of a TF2 SavedModel. The functions nearest to the saved object come first."""
    objects = dict(enumerate(meta.object_graph_def.nodes))
    paths = _paths(objects, [0])
    optimizers = [number for number, own in objects.items() if own.user_object.identifier == "optimizer"]
    state, slots = optimizer_objects(objects, optimizers), _slots(objects)
    variables = {}
    for number, own in objects.items():
        if own.HasField("variable"):
            is_state = number in slots or (number in state and not own.variable.trainable)
            role = "optimizer" if is_state else "trainable" if own.variable.trainable else "other"
            dtype, dims = values.dtype(own.variable.dtype).name, to_shape(own.variable.shape).dims
            variables[number] = SavedVariable(own.variable.name, dtype, dims, role, number)
    constants = {number: own.constant.operation for number, own in objects.items() if own.HasField("constant")}
    traces, functions = meta.object_graph_def.concrete_functions, []
    for number, path in paths.items():
        own = objects[number]
        for name in [*own.function.concrete_functions, own.bare_concrete_function.concrete_function_name]:
            if name in traces:
                captures = tuple(variables.get(bound) or constants.get(bound) for bound in traces[name].bound_inputs)
                functions.append(SavedFunction(path, name, captures))
    return tuple(variables.values()), tuple(functions)


def optimizer_objects(objects: dict[int, schema.Message], known: Iterable[int] = ()) -> set[int]:
    """The slots, and all that an optimizer leads to, which may be the variables that it trains too."""
    named = [child.node_id for own in objects.values() for child in own.children if "optimizer" in child.local_name]
    return {*_paths(objects, [*known, *named]), *_slots(objects)}


def _slots(objects: dict[int, schema.Message]) -> set[int]:
    return {slot.slot_variable_node_id for own in objects.values() for slot in own.slot_variables}


def _paths(objects: dict[int, schema.Message], starts: Iterable[int]) -> dict[int, str]:
    """For each object that the starts lead to, the shortest chain of attribute names."""
    paths = {start: "" for start in starts if start in objects}
    pending = list(paths)
    for number in pending:
        for child in objects[number].children:
            if child.node_id in objects and child.node_id not in paths:
                paths[child.node_id] = f"{paths[number]}.{child.local_name}".removeprefix(".")
                pending.append(child.node_id)
    return paths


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
