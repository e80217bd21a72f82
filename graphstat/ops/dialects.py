"""What the ops of MLIR's dialects are, in terms of TensorFlow's."""

import re

from graphstat.ir.attrs import text
from graphstat.ir.graph import Node

DEFINITIONS = frozenset({"func.func", "tfg.func", "builtin.func"})
RUN_IN_PLACE = frozenset(
    {"tf_executor.graph", "tf_executor.island", "tfg.graph", "tfl.control_node"}
    | {"sdy.named_computation", "shape.assuming", "scf.execute_region"}
    | {f"tf_device.{name}" for name in ("cluster", "launch", "replicate", "parallel_execute")}
)
"""Their regions run once, where they stand."""
_TERMINATORS = frozenset(
    {f"{dialect}.return" for dialect in ("func", "tfg", "tf_device", "mhlo", "stablehlo", "sdy")}
    | {"tf_executor.fetch", "tf_executor.yield", "tfg.yield", "tfg.condition", "tfl.yield", "tf.Yield"}
    | {"shape.assuming_yield"}
)
STRUCTURE = DEFINITIONS | RUN_IN_PLACE | _TERMINATORS | {"tf_executor.NextIteration.Sink"}
"""These do no work of their own."""
MANUAL_COMPUTATION = "sdy.manual_computation"
"""Its region runs on each shard of its inputs."""

# The targets of custom calls.
TO_SHARDS, FROM_SHARDS = b"SPMDFullToShardShape", b"SPMDShardToFullShape"
IDENTITY_TARGETS = (b"Sharding", b"LayoutConstraint", b"annotate_device_placement", b"xla.sdy.FuncResultSharding")

# The attrs that the reader adds.
BLOCK = "_block"
"""In a body of several blocks: the body's name, and the label of the node's block."""
SUCCESSORS = "_successors"
"""The labels of the blocks that a branch may lead to."""
MESHES = "_meshes"
"""The definition of each mesh that the node's shardings name, as in `@mesh = <["x"=2]>`."""
RESULT_SHARDINGS = "_result_shardings"
"""For each output, the sharding with which its function returns it. Empty where that is not stated."""


def in_hlo(names: str) -> str:
    """Those ops of MHLO and of StableHLO. Spaces part the names."""
    return " ".join(f"{dialect}.{name}" for dialect in ("mhlo", "stablehlo") for name in names.split())


APPLY_REGIONS = frozenset(
    in_hlo("all_reduce map reduce reduce_scatter reduce_window scatter select_and_scatter sort").split()
)
"""Their regions work on scalars, such as two that are to be combined."""


def is_terminator(op: str) -> bool:
    return op in _TERMINATORS or op.endswith((".return", ".yield"))


def _named(dialects: str, rows: str) -> dict[str, str]:
    """Each row is `name=Op`, or only the name where the op is that in CamelCase."""
    pairs = (row.partition("=") for row in rows.split())
    ops = {name: op or name.title().replace("_", "") for name, _, op in pairs}
    return {f"{dialect}.{name}": op for dialect in dialects.split() for name, op in ops.items()}


_HLO_ELEMENTWISE = """
    abs add=AddV2 and=LogicalAnd atan2 cbrt=Sqrt ceil clamp=ClipByValue cosine=Cos divide=RealDiv exponential=Exp
    exponential_minus_one=Expm1 floor is_finite log log_plus_one=Log1p logistic=Sigmoid maximum minimum multiply=Mul
    negate=Neg not=LogicalNot or=LogicalOr popcnt=PopulationCount power=Pow remainder=Mod round_nearest_afz=Round
    round_nearest_even=Round rsqrt shift_left=LeftShift shift_right_arithmetic=RightShift shift_right_logical=RightShift
    sign sine=Sin sqrt subtract=Sub tan tanh xor=BitwiseXor erf count_leading_zeros=PopulationCount convert=Cast
    select=SelectV2 compare=Equal cholesky
"""
_CHLO = """
    acos acosh asin asinh atan atanh bessel_i1e=BesselI1e cosh digamma erf erf_inv=Erfinv erfc is_inf lgamma next_after
    polygamma sinh square tan zeta conj is_neg_inf=IsInf is_pos_inf=IsInf
"""
_TFLITE = """
    abs add=AddV2 add_n arg_max arg_min atan2 batch_matmul=BatchMatMulV2 broadcast_to cast ceil cos cumsum
    dequantize=Cast div=RealDiv elu equal exp expand_dims fill floor floor_div floor_mod gather_nd gelu=Relu greater
    greater_equal hard_swish=Relu leaky_relu less less_equal log log_softmax logical_and logical_not logical_or
    logistic=Sigmoid maximum mean minimum mirror_pad mul neg not_equal pack pad padv2=PadV2 pow prelu quantize=Cast
    range rank read_variable=ReadVariableOp reduce_all=All reduce_any=Any reduce_max=Max reduce_min=Min reduce_prod=Prod
    relu relu6 relu_0_to_1=Relu relu_n1_to_1=Relu reshape resize_bilinear resize_nearest_neighbor reverse_v2 round rsqrt
    select select_v2 shape sign sin slice softmax split split_v sqrt square squared_difference squeeze strided_slice sub
    sum tanh tile transpose unpack where zeros_like
"""
_ARITH = """
    addf=AddV2 addi=AddV2 andi=BitwiseAnd divf=RealDiv divsi=Div divui=Div maximumf=Maximum
    maxsi=Maximum minimumf=Minimum minsi=Minimum mulf=Mul muli=Mul negf=Neg ori=BitwiseOr remsi=Mod select=SelectV2
    subf=Sub subi=Sub xori=BitwiseXor extf=Cast extsi=Cast extui=Cast fptosi=Cast index_cast=Cast sitofp=Cast
    truncf=Cast trunci=Cast
"""
_SHARDY = """
    all_gather all_slice all_to_all collective_permute data_flow_edge propagation_barrier replicated_to_unreduced
    reshard sharded_to_unreduced sharding_constraint
"""
_SAME_WORK = _named("mhlo stablehlo", _HLO_ELEMENTWISE) | _named("chlo", _CHLO)
_SAME_WORK |= _named("tfl", _TFLITE) | _named("arith", _ARITH) | {"tf_executor.NextIteration.Source": "NextIteration"}
_SAME_WORK |= dict.fromkeys(["tensor.cast", *(f"sdy.{name}" for name in _SHARDY.split())], "Identity")
_ON_INTEGERS = _named("mhlo stablehlo", "and=BitwiseAnd or=BitwiseOr not=Invert divide=Div")
_COMPARISONS = {"EQ": "Equal", "NE": "NotEqual", "LT": "Less", "LE": "LessEqual", "GT": "Greater", "GE": "GreaterEqual"}
# As the generic form numbers them.
_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge",
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une",
}


def tensorflow_op(node: Node) -> str:
    """The TensorFlow op that takes the same inputs and does the same kind of work, else the node's own."""
    if node.result_types is None:
        return node.op
    op = re.sub(r"^chlo\.broadcast_", "stablehlo.", node.op)
    if op.endswith(".compare") or op in _PREDICATES:
        return _COMPARISONS.get(_direction(node), "ApproximateEqual")  # which costs the same, and isn't folded
    if op in _ON_INTEGERS and any("int" in (own.dtype.name or "") for own in node.result_types):
        return _ON_INTEGERS[op]
    if op.endswith("hlo.custom_call") and node.attrs.get("call_target_name") in IDENTITY_TARGETS:
        return "Identity"
    if op == "tfl.gather" and node.attrs.get("axis") == 0 and not node.attrs.get("batch_dims"):
        return "Gather"
    dialect, _, name = op.partition(".")
    return _SAME_WORK.get(op) or (name if dialect in ("tf", "tfg", "tf_executor") else node.op)


def _direction(node: Node) -> str:
    """Such as LT."""
    value = node.attrs.get("comparison_direction", node.attrs.get("predicate"))
    numbered = dict[object, str](enumerate(_PREDICATES.get(node.op, "").split()))
    return (text(value) or numbered.get(value, "")).rstrip(">")[-2:].upper()
