"""The tensors of a checkpoint, with the names and roles that its graph gives them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from graphstat.analyses.weights.restoring import Wanted, misfit
from graphstat.analyses.weights.roles import node_roles
from graphstat.analyses.weights.tensors import Stored, StoredTensor
from graphstat.diagnostics import diagnostic
from graphstat.formats.checkpoint.entries import Checkpoint
from graphstat.formats.tensorflow.object_graph import attribute_path
from graphstat.graph.calls import Dataflows
from graphstat.ir.graph import Graph, SavedVariable, TensorRef
from graphstat.ops.variable_names import is_named_as_untrained, optimizer_names, without_partition


def checkpoint_variables(checkpoint: Checkpoint, flows: Dataflows | None, wanted: Mapping[str, Wanted]) -> Stored:
    """`wanted` is what the graph reads from it."""
    saved = {variable.key: variable for variable in flows.graph.saved_variables} if flows is not None else {}
    nodes = _variable_nodes(flows.graph) if flows is not None and saved else {}
    names = {entry.key: _name(entry.key, checkpoint, saved) for entry in checkpoint.entries}
    state = optimizer_names(names.values())
    trainable, used = _roles_of_nodes(flows) if flows is not None and not saved else (None, set())
    tensors, is_guessed = [], False
    for key, dtype, shape, nbytes, pieces in checkpoint.entries:
        name, own = names[key], checkpoint.objects.get(key)
        restored_to = wanted[key].node if key in wanted else None
        node = without_partition(restored_to) if restored_to else nodes.get(key) if own else key
        if key in saved:
            role = saved[key].role
        elif node in (trainable or ()):
            role = "trainable"
        elif node in used or (own and own.role == "optimizer") or name in state:
            role = "optimizer"
        elif saved or trainable is not None:
            role = "other"
        else:
            is_guessed = True
            is_untrained = (
                (own and own.role) or is_named_as_untrained(name) or is_named_as_untrained(attribute_path(key))
            )
            role = "trainable" if _can_be_trained(dtype, key) and not is_untrained else "other"
        tensors.append(StoredTensor(name, key, role, dtype, shape, nbytes, pieces if dtype else None, node))
    entries = {entry.key: entry for entry in checkpoint.entries}
    faults = [fault for key, own in wanted.items() if (fault := misfit(own, entries.get(key)))]
    diagnostics = [diagnostic("guessed-roles")] if is_guessed else []
    if wanted and entries.keys().isdisjoint(wanted):
        diagnostics.append(diagnostic("foreign-checkpoint"))
    return Stored(_with_distinct_names(tensors), diagnostics, faults)


def _name(key: str, checkpoint: Checkpoint, saved: Mapping[str | None, SavedVariable]) -> str:
    own = saved.get(key) or checkpoint.objects.get(key)
    return (own and own.name) or attribute_path(key)


def _can_be_trained(dtype: str | None, key: str) -> bool:
    """The values of a hash table can't."""
    return (dtype or "").startswith(("float", "bfloat", "complex")) and not key.endswith("-values")


def _roles_of_nodes(flows: Dataflows) -> tuple[set[str] | None, set[str]]:
    """The trainable variables and the optimizer's, with a variable's partitions under one name."""
    trainable, state = node_roles(flows[None])
    joined = None if trainable is None else {without_partition(name) for name in trainable}
    return joined, {without_partition(name) for name in state}


def _variable_nodes(graph: Graph) -> dict[str | None, str]:
    """By key. A call of a saved function ends with the variables that the function has captured."""
    captures = {function.name: function.captures for function in graph.saved_functions}
    nodes = {}
    for node, callee in [(own, name) for own in graph.nodes for name in graph.callees(own)]:
        inputs = [TensorRef.parse(written).node for written in node.inputs if not written.startswith("^")]
        for captured, name in zip(reversed(captures.get(callee, ())), reversed(inputs), strict=False):
            if isinstance(captured, SavedVariable):
                nodes[captured.key] = name
    return nodes


def _with_distinct_names(tensors: Sequence[StoredTensor]) -> list[StoredTensor]:
    """Where a name says nothing or isn't alone, the attributes that lead to the variable tell which it is."""
    counts = Counter(tensor.name for tensor in tensors)

    def distinct(tensor: StoredTensor) -> str:
        path = attribute_path(tensor.key or "")
        if tensor.name == "Variable":
            return path
        return f"{tensor.name} ({path})" if counts[tensor.name] > 1 else tensor.name

    return [tensor._replace(name=distinct(tensor)) for tensor in tensors]
