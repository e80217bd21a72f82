"""What each op of MLIR's dialects does, in the common form. No file outside this folder knows their names."""

import re
from collections.abc import Sequence

from graphstat.formats.mlir.hlo_attrs import in_common_form
from graphstat.ir.attrs import Attrs, text
from graphstat.ir.graph import CommonForm, TensorType

DEFINITIONS = frozenset({"func.func", "tfg.func", "builtin.func"})
_REGIONS = frozenset({"sdy.named_computation", "shape.assuming", "scf.execute_region"})
RUN_IN_PLACE = _REGIONS | {"tf_executor.graph", "tf_executor.island", "tfg.graph", "tfl.control_node"}
RUN_IN_PLACE |= {f"tf_device.{name}" for name in ("cluster", "launch", "replicate", "parallel_execute")}
"""Their regions run once, where they stand."""
_TERMINATORS = frozenset(
    {f"{dialect}.return" for dialect in ("func", "tfg", "tf_device", "mhlo", "stablehlo", "sdy")}
    | {"tf_executor.fetch", "tf_executor.yield", "tfg.yield", "tfg.condition", "tfl.yield", "tf.Yield"}
    | {"shape.assuming_yield"}
)
_STRUCTURE = DEFINITIONS | RUN_IN_PLACE | _TERMINATORS | {"tf_executor.NextIteration.Sink"}


def is_terminator(op: str) -> bool:
    return op in _TERMINATORS or op.endswith((".return", ".yield"))


def _named(dialects: str, rows: str) -> dict[str, str]:
    """Each row is `name=Op`, or only the name where the op is that in CamelCase."""
    pairs = (row.partition("=") for row in rows.split())
    ops = {name: op or _camel_case(name) for name, _, op in pairs}
    return {f"{dialect}.{name}": op for dialect in dialects.split() for name, op in ops.items()}


def _camel_case(name: str) -> str:
    return name.title().replace("_", "")


_HLO = """
    abs add=AddV2 and=LogicalAnd atan2 cbrt=Sqrt ceil cosine=Cos divide=RealDiv exponential=Exp
    exponential_minus_one=Expm1 floor is_finite log log_plus_one=Log1p logistic=Sigmoid maximum minimum multiply=Mul
    negate=Neg not=LogicalNot or=LogicalOr popcnt=PopulationCount power=Pow round_nearest_afz=Rint
    round_nearest_even=Round rsqrt shift_left=LeftShift shift_right_arithmetic=RightShift shift_right_logical=RightShift
    sine=Sin sqrt subtract=Sub tan tanh xor=BitwiseXor erf count_leading_zeros=PopulationCount convert=Cast
    select=SelectV2 cholesky constant=Const if case while=SequentialWhile optimization_barrier=IdentityN topk=HloTopK
"""
_CHLO = """
    acos acosh asin asinh atan atanh bessel_i1e=BesselI1e cosh digamma erf erf_inv=Erfinv erfc is_inf lgamma next_after
    polygamma sinh square tan zeta conj is_neg_inf=IsInf is_pos_inf=IsInf constant=Const broadcast_remainder=Mod
    broadcast_complex=Complex
"""
_TFLITE = """
    abs add=AddV2 add_n arg_max arg_min atan2 batch_matmul=BatchMatMulV2 broadcast_to cast ceil cos cumsum
    dequantize=Cast div=RealDiv elu equal exp expand_dims fill floor floor_div floor_mod gather_nd gelu=Relu greater
    greater_equal hard_swish=Relu leaky_relu less less_equal log log_softmax logical_and logical_not logical_or
    logistic=Sigmoid maximum mean minimum mirror_pad mul neg not_equal pack pad padv2=PadV2 pow prelu quantize=Cast
    range rank read_variable=ReadVariableOp reduce_all=All reduce_any=Any reduce_max=Max reduce_min=Min reduce_prod=Prod
    relu relu6 relu_0_to_1=Relu relu_n1_to_1=Relu reshape resize_bilinear resize_nearest_neighbor reverse_v2 round rsqrt
    select select_v2 shape sign sin slice softmax split split_v sqrt square squared_difference squeeze strided_slice sub
    sum tanh tile transpose unpack where zeros_like pseudo_const=Const pseudo_qconst=Const if
    while=SequentialWhile concatenation=HloConcatenate batch_to_space_nd=BatchToSpaceND space_to_batch_nd=SpaceToBatchND
    broadcast_args one_hot scatter_nd sparse_to_dense
"""
_ARITH = """
    addf=AddV2 addi=AddV2 andi=BitwiseAnd divf=RealDiv divsi=Div divui=Div maximumf=Maximum
    maxsi=Maximum minimumf=Minimum minsi=Minimum mulf=Mul muli=Mul negf=Neg ori=BitwiseOr remsi=Mod select=SelectV2
    subf=Sub subi=Sub xori=BitwiseXor extf=Cast extsi=Cast extui=Cast fptosi=Cast index_cast=Cast sitofp=Cast
    truncf=Cast trunci=Cast constant=Const
"""
_TENSORFLOW = """
    IfRegion=If StatelessIfRegion=StatelessIf CaseRegion=Case StatelessCaseRegion=StatelessCase WhileRegion=While
    StatelessWhileRegion=StatelessWhile LegacyCall=PartitionedCall NextIteration.Source=NextIteration
    get_result=Bookkeeping
"""
_SHARDY_IDENTITIES = """
    all_gather all_slice all_to_all collective_permute data_flow_edge propagation_barrier replicated_to_unreduced
    reshard sharded_to_unreduced sharding_constraint
"""
_KINDS = {
    **_named("mhlo stablehlo", _HLO),
    **_named("chlo", _CHLO),
    **_named("tfl", _TFLITE),
    **_named("arith", _ARITH),
    **_named("tf tfg tf_executor", _TENSORFLOW),
    **_named("tf_device", "cluster_func=ClusterCall launch_func=DeviceCall"),
    **_named("tf_saved_model", "global_tensor=GlobalVariable"),
    **_named("func", "call"),
    **_named("tensor", "cast=Identity dim=DimensionSize from_elements extract=ExtractElement"),
    **_named("shape", "shape_of broadcast=BroadcastShapes num_elements"),
    **_named("sdy", "constant=Const manual_computation all_reduce=ShardSum reduce_scatter=ShardSum"),
    **dict.fromkeys(_named("sdy", _SHARDY_IDENTITIES), "Identity"),
    **dict.fromkeys(_STRUCTURE, "Structure"),
    **dict.fromkeys(_REGIONS, "Region"),
}
# Any other op of these dialects has its own name in CamelCase, after this.
_PREFIXES = {"mhlo": "Hlo", "stablehlo": "Hlo", "chlo": "Hlo", "arith": "Hlo", "tfl": "Lite"}
_BOOKKEEPING = ("shape", "tensor", "sdy", "tf_saved_model", "quant", "quantfork", "builtin", "cf")
_CUSTOM_CALLS: dict[str | None, str] = {
    **dict.fromkeys(("Sharding", "LayoutConstraint", "annotate_device_placement"), "Identity"),
    **dict.fromkeys(("SPMDFullToShardShape", "SPMDShardToFullShape"), "ShardBoundary"),
    "xla.sdy.FuncResultSharding": "Identity",
    "shape_assertion": "Bookkeeping",
    "stablehlo.dynamic_reduce_window": "HloDynamicReduceWindow",
    "stablehlo.dynamic_rng_bit_generator": "HloDynamicRngBitGenerator",
    "stablehlo.dynamic_top_k": "HloDynamicTopK",
}
_ON_INTEGERS = _named("mhlo stablehlo", "and=BitwiseAnd or=BitwiseOr not=Invert divide=Div")
_COMPARISONS = {"EQ": "Equal", "NE": "NotEqual", "LT": "Less", "LE": "LessEqual", "GT": "Greater", "GE": "GreaterEqual"}
# As the generic form numbers them.
_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge",
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une",
}


def common_form(op: str, attrs: Attrs, types: Sequence[TensorType]) -> CommonForm:
    kind = _kind(op, attrs, types)
    return CommonForm(kind, in_common_form(attrs)) if kind.startswith("Hlo") else CommonForm(kind)


def _kind(op: str, attrs: Attrs, types: Sequence[TensorType]) -> str:
    """An op of an unknown dialect keeps its name."""
    op = op if op in _KINDS else re.sub(r"^chlo\.broadcast_", "stablehlo.", op)
    if op.endswith(".compare") or op in _PREDICATES:
        return _COMPARISONS.get(_direction(op, attrs), "ApproximateEqual")  # which costs the same, and isn't folded
    if op in _ON_INTEGERS and any("int" in (own.dtype.name or "") for own in types):
        return _ON_INTEGERS[op]
    if op.endswith("hlo.custom_call") and "indices_of_shape_operands" not in attrs:
        return _CUSTOM_CALLS.get(text(attrs.get("call_target_name")), "HloCustomCall")
    if op in _KINDS:
        return _KINDS[op]
    dialect, _, name = op.partition(".")
    if dialect in _PREFIXES:
        return _PREFIXES[dialect] + _camel_case(name)
    if dialect in _BOOKKEEPING:
        return "Bookkeeping"
    return name if dialect in ("tf", "tfg", "tf_executor") else op


def _direction(op: str, attrs: Attrs) -> str:
    """Such as LT."""
    value = attrs.get("comparison_direction", attrs.get("predicate"))
    numbered = dict[object, str](enumerate(_PREDICATES.get(op, "").split()))
    return (text(value) or numbered.get(value, "")).rstrip(">")[-2:].upper()
