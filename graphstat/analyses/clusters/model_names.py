"""Gives the sizes of the optimized view the names that they have in the model view."""

from collections import defaultdict
from collections.abc import Hashable

from graphstat.analyses.shapes.names import Names
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import origin_of


class ModelNames(Names):
    """The optimizer moves the nodes of branches into the main graph. A size that starts at one keeps its name."""

    def __init__(self, names: Names, model: Dataflows, optimized: Dataflow) -> None:
        super().__init__(())
        self._names, self._model, self._optimized = names, model, optimized
        self._in_functions = defaultdict(list)
        for flow in (model[function.name] for function in model.graph.functions):
            for number, node in enumerate(flow.nodes):
                self._in_functions[origin_of(flow, number)].append((flow.name, node.name))

    def at(self, place: Hashable, wanted: str) -> str:
        match place:
            case (None, str(node), port, axis) if node not in self._model[None].index:
                alike = self._in_functions[origin_of(self._optimized, self._optimized.index[node])]
                moved = next((own for own in alike if node.endswith(own[1])), (None, node))
                return self._names.at((*moved, port, axis), wanted)
        return self._names.at(place, wanted)
