"""The formulas for models with open sizes: against TensorFlow's runs, and against the figures at given sizes."""

import json
import random
from functools import cache
from pathlib import Path

import pytest

import graphstat
from graphstat import ShapeOptions
from graphstat.analyses.shapes.assumptions import allows
from graphstat.program import Program
from tests import mlir_texts

FOLDER = Path(__file__).with_name("open_models")
SAMPLES = Path(__file__).parents[3] / "samples"
RUNS = dict(map(json.loads, (FOLDER / "answers.jsonl").read_text().splitlines()))
SOURCES = {
    **{name: FOLDER / f"{name}.pb.gz" for name in RUNS},
    **{path.name: path for path in sorted(SAMPLES.glob("*.pbtxt"))},
    **{path.parent.name: path.parent for path in sorted(SAMPLES.glob("*/saved_model.pb*"))},
    **{name: getattr(mlir_texts, name).encode() for name in ("EXECUTOR", "TFG", "TFLITE", "SHARD_MAP", "STABLEHLO")},
}
# Its size in between is a ratio of floats, rounded down.
WITHOUT_FLOPS_FORMULA = {"letterboxed"}


@cache
def loaded(name):
    return graphstat.load(SOURCES[name])


def value_of(formula, values):
    return eval(str(formula), dict(values))


def values_in(run, sizes, outputs):
    """A size that depends on data has the value that an output shows."""
    values = {}
    for size in (size for size in sizes if size.depends_on == "input"):
        places = [dimension.rpartition(":") for dimension in size.dimensions]
        (values[size.name],) = {run["inputs"][key][int(axis)] for key, _, axis in places}
    shown = {dim: size for own in outputs for dim, size in zip(own.dims, run["outputs"][own.key], strict=True)}
    return values | {size.name: shown.get(size.name) for size in sizes if size.depends_on == "data"}


@pytest.mark.parametrize("name", RUNS)
def test_formulas_give_what_tensorflow_ran(name):
    summary, cost = graphstat.summarize(loaded(name)), graphstat.count_cost(loaded(name))
    for run in RUNS[name]:
        values = values_in(run, cost.sizes, summary.outputs)
        assert value_of(cost.multiply_adds_formula, values) == run["multiply_adds"]
        assert {own.key: [value_of(dim, values) for dim in own.dims] for own in summary.outputs} == run["outputs"]
    assert not cost.multiply_adds_are_lower_bound


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("cached_decoder", {"batch": 1, "ids_1": 128, "keys_2": 128}),
        ("sliced_positions", {"batch": 1, "ids_1": 128, "keys_1": 128}),
        ("single_image", {"x_0": 128, "x_1": 128}),
        ("waveform", {"x_0": 128}),
        ("retrieval", {"batch": 1, "items_0": 128}),
        ("time_major", {"batch": 1, "x_0": 128}),
        ("ragged", {"splits_0": 128, "values_0": 128}),
        ("padded_ragged", {"batch": 1, "values_0": 128}),
    ],
)
def test_which_sizes_are_open_and_which_is_the_batch(name, sizes):
    assert {
        own.name: own.value for own in graphstat.count_cost(loaded(name)).sizes if own.depends_on == "input"
    } == sizes


def random_values(graph, rng):
    """That the graph allows."""
    sizes = Program(graph).as_view("model").cost_sizes
    for _ in range(100_000):
        values = {name: rng.randint(1, 6 if name == "batch" else 70) for name in sizes.dimensions}
        if allows(sizes.requirements, values):
            return values
    raise AssertionError("no values are allowed")


def as_inputs(graph, values):
    """The same values, as the shapes of the inputs. A model without outputs lists none."""
    summary = graphstat.summarize(graph)
    inputs = {own.key or own.name: [value_of(dim, values) for dim in own.dims] for own in summary.inputs if own.dims}
    others = {size.name: values[size.name] for size in summary.sizes if size.depends_on == "data" or not inputs}
    return ShapeOptions(inputs=inputs, sizes=others)


@pytest.mark.parametrize("name", SOURCES)
def test_a_formula_gives_the_figure_for_given_inputs(name):
    graph, rng = loaded(name), random.Random(name)
    cost, tensors = graphstat.count_cost(graph), graphstat.list_shapes(graph, graphstat.Selection(view="model")).tensors
    assert (cost.flops_formula is None) == (name in WITHOUT_FLOPS_FORMULA)
    for _ in range(3):
        values = {size.name: size.value for size in cost.sizes} | random_values(graph, rng)
        options = as_inputs(graph, values)
        given = graphstat.count_cost(graph, options=options)
        assert "contradiction" not in [own.code for own in given.diagnostics], values
        assert value_of(cost.multiply_adds_formula, values) == given.multiply_adds, values
        assert cost.flops_formula is None or value_of(cost.flops_formula, values) == given.flops, values
        figures = graphstat.list_shapes(graph, graphstat.Selection(view="model"), options).tensors
        for tensor, figure in zip(tensors, figures, strict=True):
            for dim, size in zip(tensor.dims or (), figure.shape or (), strict=False):
                assert dim is None or size is None or value_of(dim, values) == size, (tensor, values)


@pytest.mark.parametrize("name", SOURCES)
def test_what_fits_is_the_largest_that_does(name):
    graph, rng = loaded(name), random.Random(name)
    cost = graphstat.count_cost(graph)
    fitted = rng.choice([size.name for size in cost.sizes if size.depends_on == "input"])
    others = {size.name: size.value for size in cost.sizes if size.name != fitted and size.depends_on != "turns"}
    budget = cost.total_bytes * rng.randint(2, 9) + rng.randint(0, 999)
    found = graphstat.count_cost(graph, options=ShapeOptions(sizes=others), fit=budget).fit

    def total_at(value):
        try:
            given = graphstat.count_cost(graph, options=ShapeOptions(sizes={**others, fitted: value}))
        except graphstat.GraphstatError:  # the graph can't take it
            return None
        is_unsharded = given.total_is_lower_bound and not cost.total_is_lower_bound
        return None if is_unsharded else given.total_bytes

    assert found.name == fitted and total_at(found.value) <= budget
    following = next(filter(None, map(total_at, range(found.value + 1, found.value + 9))), None)
    assert following is None or following > budget
