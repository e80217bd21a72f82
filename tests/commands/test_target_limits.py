"""Forms of an op that a tool refuses, each beside one that it takes. The verdicts are those of the real tools."""

import pytest

from tests.build import FLOAT, INT32, dtype, floats, func, function, ints, node, placeholder, unary
from tests.commands.test_check_targets import X, found

IMAGE = placeholder("x", [1, 8, 8, 3])


def codes(target, *parts):
    return {code for code, _ in found(target, *parts)} - {"recompiles"}


@pytest.mark.parametrize("target", ["xla", "tflite", "onnx"])
def test_operators_that_compare_convert(target):
    assert found(target, X, unary("y", "NotEqual", "x", "x", incompatible_shape_error=False)) == set()


@pytest.mark.parametrize(("target", "code"), [("xla", "unsupported-attr"), ("tflite", "select-tf-op")])
def test_a_pooling_has_no_explicit_padding(target, code):
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1]}
    padded = unary("y", "MaxPool", "x", padding="EXPLICIT", explicit_paddings=[0, 0, 1, 1, 1, 1, 0, 0], **window)
    assert codes(target, IMAGE, padded) == {code}
    assert codes(target, IMAGE, unary("y", "MaxPool", "x", padding="SAME", **window)) == set()


def test_tflite_pools_no_channels():
    pool = unary("y", "MaxPool", "x", padding="VALID", ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3])
    assert (codes("tflite", IMAGE, pool), codes("xla", IMAGE, pool)) == ({"select-tf-op"}, set())


@pytest.mark.parametrize(
    ("dims", "length", "masks", "converts"),
    [
        ([None, None, 8], 2, {"new_axis_mask": 2}, True),  # x[:, None]
        ([None, None], 3, {"new_axis_mask": 2}, False),  # x[:, None, :]
        ([None, 8], 3, {"new_axis_mask": 2}, True),
        ([None, None, 8], 2, {"new_axis_mask": 2, "ellipsis_mask": 1}, False),  # x[..., None]
    ],
)
def test_tflite_adds_an_axis_by_indexing(dims, length, masks, converts):
    bounds = ints("zeros", [0] * length), ints("ones", [1] * length)
    index = unary("y", "StridedSlice", "x", "zeros", "zeros", "ones", Index=INT32, begin_mask=5, end_mask=5, **masks)
    assert codes("tflite", placeholder("x", dims), *bounds, index) == (set() if converts else {"select-tf-op"})


@pytest.mark.parametrize(
    ("equation", "dims", "expected"),
    [
        ("btd,bsd->bts", [None, None, 8], set()),
        ("btd,btd->bt", [None, None, 8], {"select-tf-op"}),
        ("btd,bsd->b", [2, 3, 8], {"select-tf-op"}),
        ("ij,ij->i", [4, 8], set()),
        ("ij,ij->", [4, 8], {"select-tf-op"}),
        ("...d,...d->...", [2, 2, 2, 2, 8], {"select-tf-op"}),
        ("bij,bij->b", [2, 3, 4], {"unsure"}),
    ],
)
def test_tflite_takes_an_einsum_that_is_a_matrix_product(equation, dims, expected):
    assert codes("tflite", placeholder("x", dims), unary("y", "Einsum", "x", "x", N=2, equation=equation)) == expected


@pytest.mark.parametrize(("offset", "expected"), [(0, set()), (1, {"select-tf-op"})])
def test_tflite_has_only_the_main_diagonal(offset, expected):
    constants = ints("k", offset), ints("any", -1), floats("zero", [], "float_val: 0")
    assert codes("tflite", X, *constants, unary("y", "MatrixDiagV3", "x", "k", "any", "any", "zero")) == expected


@pytest.mark.parametrize(("boxes", "expected"), [(9, set()), (4, {"unsupported-shape"}), (None, {"unsure"})])
def test_xla_needs_as_many_boxes_as_it_keeps(boxes, expected):
    inputs = placeholder("boxes", [boxes, 4]), placeholder("scores", [boxes])
    constants = ints("most", 9), floats("half", [], "float_val: 0.5")
    kept = unary("y", "NonMaxSuppressionV3", "boxes", "scores", "most", "half", "half")
    assert codes("xla", *inputs, *constants, kept) == expected


@pytest.mark.parametrize(("op", "expected"), [("Cumsum", {"not-constant"}), ("AddV2", set())])
def test_xla_computes_only_some_ops_in_advance(op, expected):
    lengths = placeholder("n", [4], INT32), ints("zero", 0), ints("one", 1), node("sums", op, "n", "zero", T=INT32)
    size = node("most", "Max", "sums", "zero", T=INT32), node("y", "Range", "zero", "most", "one", Tidx=INT32)
    assert codes("xla", *lengths, *size) == expected


@pytest.mark.parametrize(("name", "expected"), [("INT32", set()), ("INT64", {"unsupported-type"})])
def test_onnx_shifts_no_int64(name, expected):
    assert (
        codes("onnx", placeholder("x", [4], dtype(name)), node("y", "LeftShift", "x", "x", T=dtype(name))) == expected
    )


@pytest.mark.parametrize(("ids", "expected"), [([4], set()), ([4, 8], {"unsupported-shape"})])
def test_onnx_needs_segment_ids_in_a_vector(ids, expected):
    sums = unary("y", "UnsortedSegmentSum", "x", "ids", "count", Tindices=INT32)
    assert codes("onnx", X, placeholder("ids", ids, INT32), ints("count", 2), sums) == expected


@pytest.mark.parametrize(("bits", "expected"), [(8, set()), (4, {"unsupported-attr"})])
def test_onnx_quantizes_only_to_8_bits(bits, expected):
    assert codes("onnx", X, node("y", "FakeQuantWithMinMaxArgs", "x", num_bits=bits)) == expected


@pytest.mark.parametrize(("padding", "expected"), [("VALID", set()), ("SAME", {"unsupported-shape"})])
def test_onnx_takes_patches_of_any_batch_without_padding(padding, expected):
    window = {"ksizes": [1, 3, 3, 1], "strides": [1, 1, 1, 1], "rates": [1, 1, 1, 1]}
    patches = unary("y", "ExtractImagePatches", "x", padding=padding, **window)
    assert codes("onnx", placeholder("x", [None, 8, 8, 3]), patches) == expected


@pytest.mark.parametrize(("dims", "expected"), [([None, 8], set()), ([8, None], {"unsupported-shape"})])
def test_onnx_has_the_magnitude_of_an_fft_of_a_fixed_length(dims, expected):
    spectrum = ints("length", [8]), node("fft", "RFFT", "x", "length"), node("y", "ComplexAbs", "fft")
    assert codes("onnx", placeholder("x", dims), *spectrum) == expected


@pytest.mark.parametrize(("choice", "is_refused"), [("p", True), ("yes", False)])
def test_tflite_reads_no_list_in_a_branch_unless_it_is_always_taken(choice, is_refused):
    listed = node("list", "TensorListFromTensor", "a", "shape:output:0", element_dtype=FLOAT, shape_type=INT32)
    item = node("item", "TensorListGetItem", "list:output_handle:0", "n", "shape:output:0", element_dtype=FLOAT)
    branch = function("f", {"a": FLOAT, "n": INT32}, {"item:item:0": FLOAT}, ints("shape", [8]), listed, item)
    types = {"Tcond": INT32, "Tin": [FLOAT, INT32], "Tout": [FLOAT]}
    conditional = node("y", "If", choice, "x", "p", then_branch=func("f"), else_branch=func("f"), **types)
    findings = found("tflite", X, placeholder("p", [], INT32), ints("yes", 1), conditional, branch)
    assert {op for _, op in findings} == ({"TensorListGetItem"} if is_refused else set())


@pytest.mark.parametrize(
    ("target", "dims", "is_refused"), [("onnx", [4, 8], True), ("tflite", [4, 8], False), ("tflite", [None, 8], True)]
)
def test_a_shape_n_is_not_folded_for_the_sizes_that_are_known(target, dims, is_refused):
    shapes = unary("shapes", "ShapeN", "x", "x", N=2), ints("last", 1), ints("axis", 0)
    width = node("y", "GatherV2", "shapes", "last", "axis", Tparams=INT32, Tindices=INT32, Taxis=INT32)
    assert {op for _, op in found(target, placeholder("x", dims), *shapes, width)} == (
        {"ShapeN"} if is_refused else set()
    )
