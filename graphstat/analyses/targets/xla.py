"""Does it compile as a whole, under jit_compile=True?"""

from collections.abc import Iterator

from graphstat.analyses.shapes.engine import BodyShapes, Facts
from graphstat.analyses.targets.coverage import NOT_EXAMINED
from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.kernels import missing_kernel
from graphstat.analyses.targets.limits import limits_passed, refused_attrs
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site, in_words
from graphstat.analyses.targets.xla_limits import LIMITS
from graphstat.errors import shorten
from graphstat.graph.calls import calls, is_plain_call
from graphstat.graph.dataflow import Output
from graphstat.ir.graph import Node
from graphstat.ir.sizes import known
from graphstat.ops import families
from graphstat.ops.kernels import find_kernel, xla_facts
from graphstat.ops.ops import op_spec
from graphstat.ops.support import support

_COMPILER = "XLA_CPU_JIT"
_FED = families.PLACEHOLDERS | families.ARGUMENTS
# Handles are passed in.
_NEED_NO_KERNEL = _FED | families.RETURNS | families.VARIABLES | families.TABLES


def obstacles(model: Model) -> Iterator[Obstacle]:
    sites = model.live_nodes(Simplifications(Source.SEED))
    for site in sites:
        if site.op in _FED:
            yield from _input(model, site)
        yield from _kernel(site)
        yield from _constant_operands(site)
        yield from refused_attrs(site, "XLA", support("xla", site.op))
        yield from limits_passed(site, LIMITS)
    for output in model.outputs:
        yield from _output(model, output)
    if any(site.op in families.WHILES and _has_open_shapes(site) for site in sites):
        yield from _loop_shapes(model)


def errors(model: Model) -> list[Obstacle]:
    not_refusals = ("unsure", "recompiles", NOT_EXAMINED)
    return [obstacle for obstacle in obstacles(model) if obstacle.code not in not_refusals]


def _input(model: Model, site: Site) -> Iterator[Obstacle]:
    dtype = site.flow.output_dtype((site.number, 0))
    if dtype.name and not find_kernel(Node("", "_Arg", (), "", {"T": dtype}), _COMPILER):
        yield site.obstacle("unsupported-type", f"XLA takes no input of {dtype.name}.")
    elif dtype.name != "resource" and known(site.result().shape) is None:
        message = "XLA compiles again for each new shape of this input."
        if names := model.open_sizes():
            message += f" The model's open sizes: {shorten(', '.join(names), 200)}."
        yield site.obstacle("recompiles", message)


def _output(model: Model, output: Output) -> Iterator[Obstacle]:
    dtype = model.body.flow.output_dtype(output)
    if dtype.name and not find_kernel(Node("", "_Retval", (), "", {"T": dtype}), _COMPILER):
        message = f"XLA returns no {dtype.name}."
        yield Obstacle("unsupported-type", model.body.flow, output[0], message)


def _kernel(site: Site) -> Iterator[Obstacle]:
    node = site.node
    if node.op in _NEED_NO_KERNEL or is_plain_call(site.flow.graph, node) or find_kernel(node, _COMPILER):
        return
    if op_spec(node.op) and node.op not in ("Identity", "IdentityN"):  # whose source is at fault
        yield site.obstacle(*missing_kernel(node, _COMPILER, "XLA"))


def _constant_operands(site: Site) -> Iterator[Obstacle]:
    """XLA takes inputs and variables for constants where it has to, and compiles again when they change."""
    facts = xla_facts(site.op)
    for operand in () if facts.reads_only_shapes else facts.constant_inputs:
        source = site.source(operand) & ~Source.SEED
        if operand in support("xla", site.op).may_vary or source in (Source.NONE, Source.INPUT_SHAPE):
            continue
        message = f"XLA must know the {operand} of {site.op} to compile it, and it depends on"
        if unknowable := source & (Source.STATE | Source.TURN | Source.OPAQUE):
            # The gradient of a loop reads the shapes that each turn stored. TensorFlow wrote that code, not the user.
            is_gradient = unknowable & Source.TURN and "_grad/" in site.node.name
            origin = " It is in the gradient of a loop." if is_gradient else ""
            yield site.obstacle("not-constant", f"{message} {in_words(unknowable)}.{origin}")
        elif source & Source.DATA_SIZE:
            yield site.obstacle("unsure", f"{message} {in_words(Source.DATA_SIZE)}. XLA manages that in some cases.")
        else:
            yield site.obstacle("recompiles", f"{message} {in_words(source)}. Each new value compiles again.")


def _has_open_shapes(loop: Site) -> bool:
    """In its body, as the last size of what grows in each turn may be known."""
    bodies = loop.trace.shapes.callees.get(loop.number, [])
    return any(known(body.fact((number, 0)).shape) is None for body in bodies for number in body.flow.arguments)


def _loop_shapes(model: Model) -> Iterator[Obstacle]:
    """XLA compiles for the sizes that it is fed, so any will do to see whether a turn changes them."""
    shapes = model.shapes.with_example_sizes(model.body)
    bodies = [shapes.body_of(model.body.flow.function)]
    seen = set(bodies)
    for body in bodies:  # which grow
        for number, callees in body.callees.items():
            if body.flow.nodes[number].op in families.WHILES:
                turn = shapes.run_call(calls(body.flow.graph, body.flow.nodes[number])[-1], body.inputs(number))
                callees = [turn] if turn else []
                if turn and _changes_a_shape(turn, body.inputs(number)):
                    yield Obstacle("loop-shape", body.flow, number, "A value of this loop changes its shape.")
            bodies += [callee for callee in callees if callee not in seen]
            seen.update(callees)


def _changes_a_shape(turn: BodyShapes, entering: Facts) -> bool:
    leaving = map(turn.fact, turn.flow.returns)
    pairs = ((known(before.shape), known(after.shape)) for before, after in zip(entering, leaving, strict=False))
    return any(before is not None and after is not None and before != after for before, after in pairs)
