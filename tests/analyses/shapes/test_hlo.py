"""Sizes that the user gives reach through StableHLO."""

import pytest

import graphstat
from graphstat import ShapeOptions
from tests.mlir_texts import OPEN_SIZES, STABLEHLO


def shapes_of(text, **options):
    tensors = graphstat.list_shapes(graphstat.load(text.encode()), options=ShapeOptions(**options)).tensors
    return {row.name: row.shape for row in tensors}


def test_a_batch_size_reaches_every_tensor():
    stated = graphstat.list_shapes(graphstat.load(OPEN_SIZES.replace("~", "").encode()), recorded=True).tensors
    assert shapes_of(STABLEHLO, batch=5) == {row.name: row.shape for row in stated}


def test_a_function_shows_what_holds_for_all_its_calls():
    other = "func.func @other(%a: tensor<?x6xf32>) {\n%0 = call @squash(%a) : (tensor<?x6xf32>) -> tensor<?x6xf32>\n}"
    assert shapes_of(STABLEHLO + other, batch=5)["%out:0"] == (None, 6)


@pytest.mark.parametrize(
    ("computation", "size"),
    [
        ("%size = stablehlo.divide %six, %five : !int", 1),
        ("%size = stablehlo.clamp %five, %six, %five : !int", 5),
        ("%size = stablehlo.add %six : !int", None),
        ("%size = stablehlo.and %six, %five : !int", None),  # which is 4, and no truth value
        ("%c = arith.cmpi sgt, %six, %five : tensor<1xi32>\n%size = arith.select %c, %six, %five : !bool, !int", 6),
        (
            '%c = "arith.cmpi"(%six, %five) {predicate = 4} : (!int, !int) -> !bool\n'
            "%size = arith.select %c, %six, %five : !bool, !int",
            6,
        ),
    ],
)
def test_a_computed_size_is_right_or_unknown(computation, size):
    text = f"""
        !int = tensor<1xi32>
        !bool = tensor<1xi1>
        %five = stablehlo.constant dense<5> : !int
        %six = stablehlo.constant dense<6> : !int
        {computation}
        %iota = stablehlo.dynamic_iota %size, dim = 0 : (!int) -> tensor<?xi32>
    """
    assert shapes_of(text)["%iota:0"] == (size,)


def test_shapes_that_mhlo_computes_in_other_dialects():
    text = """
        func.func @main(%x: tensor<?x6xf32>, %b: tensor<6xf32>) {
          %0 = shape.shape_of %x : tensor<?x6xf32> -> tensor<2xindex>
          %1 = shape.shape_of %b : tensor<6xf32> -> tensor<1xindex>
          %2 = shape.broadcast %0, %1 : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
          %n = shape.num_elements %2 : tensor<2xindex> -> index
          %first = arith.constant 0 : index
          %rows = tensor.dim %x, %first : tensor<?x6xf32>
          %same = tensor.extract %0[%first] : tensor<2xindex>
          %3 = tensor.from_elements %n, %rows, %same : tensor<3xindex>
          %y = "mhlo.dynamic_iota"(%3) {iota_dimension = 0} : (tensor<3xindex>) -> tensor<?x?x?xf32>
        }
    """
    assert shapes_of(text, batch=5)["%y:0"] == (30, 5, 5)
