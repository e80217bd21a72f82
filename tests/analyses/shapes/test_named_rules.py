"""Each rule gives the same with names in place of numbers."""

import random
from collections import defaultdict

import graphstat
from graphstat.analyses.shapes.engine import Engine
from graphstat.graph.calls import Dataflows
from graphstat.ir.polynomial import substituted, symbol
from graphstat.ir.sizes import exact
from graphstat.ops.apply import count_flops, count_multiply_adds
from graphstat.ops.rows import find_row
from tests.analyses.shapes.random_ops import cases

# The rank of their result depends on a size. A Merge's inputs have different names.
LOSE_A_SIZE = {"GatherNd", "ResourceGatherNd", "Merge"}
# A formula has no logarithms.
LOSE_THEIR_COST = {"FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"}


def answers(flow, adjustments):
    """The last node's sizes and its cost, and what it requires. None if it can't take its inputs."""
    body = Engine(lambda node: find_row(node.kind), lambda call, arguments: None).run(flow, (), adjustments)
    number = len(flow.nodes) - 1
    if number in body.faults:
        return None
    row, facts = find_row(flow.nodes[number].kind), body.facts[number]
    sizes = {(port, axis): size for port, fact in enumerate(facts) for axis, size in enumerate(fact.shape or ())}
    ctx, output = body.context(number), body.fact((number, 0)).shape
    costs = {"flops": count_flops(row, ctx, output), "multiply_adds": count_multiply_adds(row, ctx, output)}
    return sizes | costs, body.requirements.get(number, ())


def naming(flow, rng, values):
    """Gives most sizes of the placeholders a name each, and notes their values."""

    def named(size):
        if not size or rng.random() < 0.25:
            return size
        name = f"size_{len(values)}"
        values[name] = size
        return symbol(name)

    def adjust(body, number, facts):
        return tuple(fact._replace(shape=fact.shape and tuple(map(named, fact.shape))) for fact in facts)

    return dict.fromkeys(set(flow.numbers_of({"Placeholder"})) - {len(flow.nodes) - 1}, adjust)


def test_a_rule_gives_in_names_what_it_gives_in_numbers():
    lost, wrong, compared = defaultdict(set), {}, 0
    for case in cases():
        flow, values = Dataflows(graphstat.load(case.whole.encode()))[None], {}
        if (in_numbers := answers(flow, {})) is None:
            continue
        formulas, requirements = answers(flow, naming(flow, random.Random(case.key), values))
        # An open size is taken not to be a 1 that is broadcast or squeezed. The requirements say so.
        if not all(own.holds(values) for own in requirements):
            assert 1 in values.values() or case.op in ("Equal", "NotEqual"), case.key  # which take any two shapes
            continue
        for key, number in in_numbers[0].items():
            formula, compared = exact(formulas.get(key)), compared + bool(values)
            if number is not None and formula is None:
                lost["cost" if isinstance(key, str) else "size"].add(case.op)
            elif number is not None and substituted(formula, values) != number:
                wrong[case.key] = key, formula, values, number
    assert wrong == {}
    assert (lost["size"], lost["cost"] - lost["size"]) == (LOSE_A_SIZE, LOSE_THEIR_COST)
    assert compared > 10_000
