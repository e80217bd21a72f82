"""The Python objects that a TF2 SavedModel or checkpoint describes, and what their links say of its variables."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from graphstat.formats.tensorflow import schema

_VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
_ESCAPED = re.compile(r"\.[.S]")
_STEP_COUNTERS = {"iter", "iterations", "_iterations"}
_TRAINED_BY_OPTIMIZER = "_trainable_variables"


def attribute_path(key: str) -> str:
    """A checkpoint's key as the attributes that lead to its variable. The key has `..` for `.` and `.S` for `/`."""
    if "/.ATTRIBUTES/" not in key:
        return key
    return _ESCAPED.sub(lambda escape: "." if escape[0] == ".." else "/", key.removesuffix(_VALUE))


class ObjectGraph:
    """An object is known by its number. The saved object itself is 0."""

    def __init__(self, objects: Mapping[int, schema.Message], known_optimizers: Iterable[int] = ()) -> None:
        self.objects = objects
        self._children = {
            number: {child.local_name: child.node_id for child in own.children if child.node_id in objects}
            for number, own in objects.items()
        }
        self._optimizers = {*known_optimizers, *filter(self._is_optimizer, objects)}
        self.slots = {slot.slot_variable_node_id for own in objects.values() for slot in own.slot_variables}

    def _is_optimizer(self, number: int) -> bool:
        """By what it holds, as it may have any name."""
        names = self._children[number].keys()
        has_its_parts = not names.isdisjoint({"_variables", "learning_rate", "_learning_rate"})
        return bool(self.objects[number].slot_variables) or (has_its_parts and not names.isdisjoint(_STEP_COUNTERS))

    @cached_property
    def paths(self) -> dict[int, tuple[str, ...]]:
        """For each object, the shortest chain of attribute names."""
        paths: dict[int, tuple[str, ...]] = {0: ()} if self.objects else {}
        pending = list(paths)
        for number in pending:
            for name, child in self._children[number].items():
                if child not in paths:
                    paths[child] = (*paths[number], name)
                    pending.append(child)
        return paths

    @cached_property
    def keys(self) -> dict[int, str]:
        """The key that a checkpoint gives each object, if it is a variable."""

        def escaped(*names: str) -> str:
            return "/".join(name.replace(".", "..").replace("/", ".S") for name in names)

        keys = {number: escaped(*path) for number, path in self.paths.items()}
        for number, own in self.objects.items():
            for slot in own.slot_variables:
                variable, optimizer = keys.get(slot.original_variable_node_id), keys.get(number)
                keys[slot.slot_variable_node_id] = f"{variable}/.OPTIMIZER_SLOT/{optimizer}/{escaped(slot.slot_name)}"
        return {number: key + _VALUE for number, key in keys.items()}

    @cached_property
    def state(self) -> set[int]:
        """What the optimizers hold, but for the variables that they train."""
        named = [child for own in self._children.values() for name, child in own.items() if name == "optimizer"]
        trained = {variable for number in self._optimizers for variable in self._listed(number, _TRAINED_BY_OPTIMIZER)}
        return self._below({*self._optimizers, *named}, {0, *trained}) | self.slots

    @cached_property
    def untrained(self) -> set[int]:
        """What a model holds and doesn't list as trainable. A frozen layer's variables don't know that it is frozen.

        The outermost model decides, as freezing one freezes all within it.
        """
        lists = {number: listed for number in self.objects if (listed := self._trainable_of(number)) is not None}
        outside = self._below([0] if self.objects else [], {*lists, *self._optimizers})
        reached = {0, *(child for number in outside for child in self._children[number].values())}
        models = reached & lists.keys()
        return self._below(models, self._optimizers).difference(*(lists[model] for model in models))

    def _trainable_of(self, number: int) -> set[int] | None:
        """Keras 3 lists them only in an export. Otherwise the optimizers that a model holds do."""
        children = self._children[number]
        if "trainable_variables" in children:
            listed = self._listed(number, "trainable_variables")
            is_unused = not listed and "variables" in children and not self._listed(number, "variables")
            return None if is_unused else listed
        optimizers = self._optimizers.intersection(children.values())
        lists = [self._listed(optimizer, _TRAINED_BY_OPTIMIZER) for optimizer in optimizers]
        return set[int]().union(*lists) if lists and all(lists) else None

    def _listed(self, number: int, attribute: str) -> set[int]:
        holder = self._children[number].get(attribute)
        return set() if holder is None else self._below([holder], ()) - {holder}

    def _below(self, starts: Iterable[int], excluded: Collection[int]) -> set[int]:
        """The starts and all that they lead to, never through an excluded object."""
        pending = [start for start in starts if start not in excluded]
        found = set(pending)
        for number in pending:
            new = {child for child in self._children[number].values() if child not in found and child not in excluded}
            found |= new
            pending += new
        return found
