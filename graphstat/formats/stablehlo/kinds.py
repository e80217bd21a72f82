"""From an op's name and attrs to its common form."""

from collections.abc import Sequence

from graphstat.formats.names import camel_case, kinds_by_name
from graphstat.formats.stablehlo.attrs import in_common_form
from graphstat.ir.attrs import Attrs, text
from graphstat.ir.graph import CommonForm, TensorType

# Any other op has its own name in CamelCase, after Hlo.
_KINDS = kinds_by_name("""
    abs add=AddV2 and=LogicalAnd atan2 cbrt=Sqrt ceil cosine=Cos divide=RealDiv exponential=Exp
    exponential_minus_one=Expm1 floor is_finite log log_plus_one=Log1p logistic=Sigmoid maximum minimum multiply=Mul
    negate=Neg not=LogicalNot or=LogicalOr popcnt=PopulationCount power=Pow round_nearest_afz=Rint
    round_nearest_even=Round rsqrt shift_left=LeftShift shift_right_arithmetic=RightShift shift_right_logical=RightShift
    sine=Sin sqrt subtract=Sub tan tanh xor=BitwiseXor erf count_leading_zeros=PopulationCount convert=Cast
    select=SelectV2 cholesky constant=Const if case while=SequentialWhile optimization_barrier=IdentityN topk=HloTopK
""")
_ON_INTEGERS = kinds_by_name("and=BitwiseAnd or=BitwiseOr not=Invert divide=Div")
_CUSTOM_CALLS: dict[str | None, str] = {
    **dict.fromkeys(("Sharding", "LayoutConstraint", "annotate_device_placement"), "Identity"),
    **dict.fromkeys(("SPMDFullToShardShape", "SPMDShardToFullShape"), "ShardBoundary"),
    "xla.sdy.FuncResultSharding": "Identity",
    "shape_assertion": "Bookkeeping",
    "stablehlo.dynamic_reduce_window": "HloDynamicReduceWindow",
    "stablehlo.dynamic_rng_bit_generator": "HloDynamicRngBitGenerator",
    "stablehlo.dynamic_top_k": "HloDynamicTopK",
}
_COMPARISONS = {"EQ": "Equal", "NE": "NotEqual", "LT": "Less", "LE": "LessEqual", "GT": "Greater", "GE": "GreaterEqual"}


def common_form(name: str, attrs: Attrs, types: Sequence[TensorType]) -> CommonForm:
    kind = kind_of(name, attrs, types)
    return CommonForm(kind, in_common_form(attrs)) if kind.startswith("Hlo") else CommonForm(kind)


def kind_of(name: str, attrs: Attrs, types: Sequence[TensorType]) -> str:
    if name == "compare":
        return comparison(text(attrs.get("comparison_direction")) or "")
    if name in _ON_INTEGERS and any(own.holds_plain_integers for own in types):
        return _ON_INTEGERS[name]
    if name == "custom_call" and "indices_of_shape_operands" not in attrs:
        return _CUSTOM_CALLS.get(text(attrs.get("call_target_name")), "HloCustomCall")
    return _KINDS.get(name, "Hlo" + camel_case(name))


def comparison(direction: str) -> str:
    """Of a direction that ends as LT does. Any other gets an op that costs the same, and isn't folded."""
    return _COMPARISONS.get(direction.rstrip(">")[-2:].upper(), "ApproximateEqual")
