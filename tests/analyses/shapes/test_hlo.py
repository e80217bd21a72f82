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


def test_tflite_carries_an_open_height_through_its_windows():
    text = """
    func.func @main(%x: tensor<1x?x9x3xf32>, %k: tensor<4x3x3x3xf32>, %d: tensor<1x3x3x8xf32>) -> tensor<1x?x1x8xf32> {
      %0 = "tfl.conv_2d"(%x, %k) {padding = "SAME", stride_h = 2 : i32, stride_w = 1 : i32}
        : (tensor<1x?x9x3xf32>, tensor<4x3x3x3xf32>) -> tensor<1x?x9x4xf32>
      %1 = "tfl.depthwise_conv_2d"(%0, %d) {padding = "VALID", dilation_h_factor = 2 : i32, stride_w = 3 : i32}
        : (tensor<1x?x9x4xf32>, tensor<1x3x3x8xf32>) -> tensor<1x?x3x8xf32>
      %2 = "tfl.max_pool_2d"(%1) {padding = "VALID", filter_height = 2 : i32, filter_width = 3 : i32}
        : (tensor<1x?x3x8xf32>) -> tensor<1x?x1x8xf32>
      func.return %2 : tensor<1x?x1x8xf32>
    }"""
    (output,) = graphstat.summarize(graphstat.load(text.encode())).outputs
    assert output.dims == (1, "(x_1+1)//2-5", 1, 8)


def test_tflite_gathers_sizes_from_a_shape():
    text = """
    func.func @main(%x: tensor<?x?x8xf32>) -> tensor<?x?x8xf32> {
      %shape = "tfl.shape"(%x) : (tensor<?x?x8xf32>) -> tensor<3xi32>
      %order = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
      %sizes = "tfl.gather"(%shape, %order) {axis = 0 : i32} : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
      %y = "tfl.reshape"(%x, %sizes) : (tensor<?x?x8xf32>, tensor<3xi32>) -> tensor<?x?x8xf32>
      func.return %y : tensor<?x?x8xf32>
    }"""
    (output,) = graphstat.summarize(graphstat.load(text.encode())).outputs
    assert output.dims == ("x_1", "batch", 8)
