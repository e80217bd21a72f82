"""What each tensor's value depends on, which says whether a compiler or a converter can know it in advance."""

from dataclasses import dataclass, field
from enum import Flag, IntFlag
from functools import partial, reduce
from operator import or_

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.variables import handle_uses
from graphstat.graph.calls import Dataflows, calls
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.invariants import Invariants
from graphstat.ir.sizes import known
from graphstat.ops.families import INPUTS, SHAPE_READERS, VARIABLE_READS, VARIABLES, WHILES
from graphstat.ops.kernels import xla_facts
from graphstat.ops.support import support


class Source(IntFlag):
    NONE = 0
    INPUT_SHAPE = 1
    """A size that the file leaves open."""
    INPUT = 2
    VARIABLE = 4
    """One that the model only reads."""
    STATE = 8
    """A random number, a variable that the model writes, or the like."""
    TURN = 16
    """A value that a loop changes."""
    DATA_SIZE = 32
    """A size that depends on values, as that of Where's result does."""
    SEED = 64
    """A stateless random number, which some tools compute in advance."""
    OPAQUE = 128
    """The values of an input, after an op that XLA doesn't compute in advance."""


class Nesting(Flag):
    """What a body is inside of, at any depth."""

    NONE = 0
    BRANCH = 1
    LOOP = 2


READS_ONLY_SHAPES = SHAPE_READERS | {"ShapeN", "VariableShape", "ZerosLike", "OnesLike"}
_SIZED_BY_DATA = ("Where", "Unique", "NonMaxSuppression", "DynamicPartition")
_WRITES_REFERENCE = ("Assign", "Scatter", "Apply", "SparseApply", "CountUpTo")
_FED = frozenset(op for op in INPUTS if op != "PlaceholderWithDefault")


@dataclass(eq=False)
class Trace:
    """One run of a body. The lists and keys are by node number."""

    shapes: BodyShapes
    sources: list[tuple[Source, ...]]
    """One for each output, or one for them all."""
    nesting: Nesting
    callees: dict[int, list["Trace"]] = field(default_factory=dict)

    @property
    def flow(self) -> Dataflow:
        return self.shapes.flow

    def source(self, output: Output | None) -> Source:
        sources = self.sources[output[0]] if output else ()
        if output is None or not sources:
            return Source.INPUT
        return sources[min(output[1] or 0, len(sources) - 1)]


class Tracer:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._invariants = Invariants(flows)
        self._traces: dict[tuple[BodyShapes, tuple[Source, ...], Nesting], Trace] = {}

    def trace(self, shapes: BodyShapes, arguments: tuple[Source, ...] = (), nesting: Nesting = Nesting.NONE) -> Trace:
        """Without `arguments`, they come from outside."""
        key = shapes, arguments, nesting
        if key not in self._traces:
            flow = shapes.flow
            trace = self._traces[key] = Trace(shapes, [()] * len(flow.nodes), nesting)
            passed = dict(zip(flow.arguments, arguments, strict=False))
            for number in flow.order:
                trace.sources[number] = (passed[number],) if number in passed else self._sources(trace, number)
        return self._traces[key]

    def _sources(self, trace: Trace, number: int) -> tuple[Source, ...]:
        flow, op = trace.flow, trace.flow.nodes[number].op
        inputs = tuple(map(trace.source, flow.inputs[number]))
        if number in trace.shapes.callees:
            return self._of_call(trace, number, inputs)
        if op in VARIABLES or (op in _FED and flow.output_dtype((number, 0)).name == "resource"):
            return (Source.STATE if self._is_written(flow, number) else Source.VARIABLE,)
        if op in _FED:
            return (Source.INPUT,)
        if op == "IdentityN":
            return inputs
        source = reduce(or_, inputs, Source.NONE)
        spec = flow.operations[number].spec
        if op in READS_ONLY_SHAPES:
            is_static = all(known(fact.value_shape) is not None for fact in trace.shapes.inputs(number))
            source = Source.NONE if is_static else Source.INPUT_SHAPE | (source & Source.DATA_SIZE)
        elif op.startswith(_SIZED_BY_DATA) and source:
            source |= Source.DATA_SIZE
        elif op.startswith("StatelessRandomGetKeyCounter"):
            source |= Source.SEED
        elif source & Source.INPUT and support("xla", op).is_opaque:
            source |= Source.OPAQUE
        elif spec is None or (spec.is_stateful and op not in VARIABLE_READS):
            source |= Source.STATE
        elif any(flow.is_back_edge(previous, number) for previous in flow.predecessors[number]):
            source |= Source.TURN
        facts = trace.shapes.facts[number]
        return tuple(Source.NONE if _is_known(fact.values) else source for fact in facts) or (source,)

    def _of_call(self, trace: Trace, number: int, inputs: tuple[Source, ...]) -> tuple[Source, ...]:
        node = trace.flow.nodes[number]
        called = calls(self._flows.graph, node)
        selector = reduce(or_, inputs[: called[0].first_input], Source.NONE)
        arguments = inputs[called[0].first_input :]
        nesting = trace.nesting
        if selector:  # else a tool keeps only the branch that is taken
            nesting |= Nesting.BRANCH
        if node.op in WHILES:
            nesting |= Nesting.LOOP
            stays = partial(self._invariants.is_invariant, called[-1])
            arguments = tuple(source if stays(slot) else source | Source.TURN for slot, source in enumerate(inputs))
        callees = [self.trace(body, arguments, nesting) for body in trace.shapes.callees[number]]
        trace.callees[number] = callees
        if node.op in WHILES:
            return arguments
        results = zip(*(map(callee.source, callee.flow.returns) for callee in callees), strict=False)
        return tuple(reduce(or_, sources, selector) for sources in results)

    def _is_written(self, flow: Dataflow, variable: int) -> bool:
        ops = (body.nodes[user].op for body, user in handle_uses(self._flows, flow, variable))
        return any(op.startswith(_WRITES_REFERENCE) or xla_facts(op).access in ("write", "update") for op in ops)


def _is_known(values: tuple[object, ...] | None) -> bool:
    return values is not None and all(isinstance(value, int | float) for value in values)
