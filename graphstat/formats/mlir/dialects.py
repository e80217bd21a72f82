"""What each op of MLIR's dialects does, in the common form."""

from collections.abc import Sequence

from graphstat.formats.names import kinds_by_name
from graphstat.formats.stablehlo import kinds as stablehlo
from graphstat.formats.tflite import kinds as tflite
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
    return {f"{dialect}.{name}": kind for dialect in dialects.split() for name, kind in kinds_by_name(rows).items()}


_CHLO = """
    acos acosh asin asinh atan atanh bessel_i1e=BesselI1e cosh digamma erf erf_inv=Erfinv erfc is_inf lgamma next_after
    polygamma sinh square tan zeta conj is_neg_inf=IsInf is_pos_inf=IsInf constant=Const broadcast_remainder=Mod
    broadcast_complex=Complex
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
    **_named("chlo", _CHLO),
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
_BOOKKEEPING = ("shape", "tensor", "sdy", "tf_saved_model", "quant", "quantfork", "builtin", "cf")
# As the generic form numbers them.
_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge",
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une",
}


def common_form(op: str, attrs: Attrs, types: Sequence[TensorType]) -> CommonForm:
    """An op of an unknown dialect keeps its name."""
    dialect, _, name = op.partition(".")
    if op in _KINDS:
        return CommonForm(_KINDS[op])
    if op in _PREDICATES:
        numbered = dict[object, str](enumerate(_PREDICATES[op].split()))
        return CommonForm(
            stablehlo.comparison(text(attrs.get("predicate")) or numbered.get(attrs.get("predicate"), ""))
        )
    if dialect in ("mhlo", "stablehlo", "chlo", "arith"):
        return stablehlo.common_form(name.removeprefix("broadcast_") if dialect == "chlo" else name, attrs, types)
    if dialect == "tfl":
        return tflite.common_form(name, attrs, types)
    if dialect in _BOOKKEEPING:
        return CommonForm("Bookkeeping")
    return CommonForm(name if dialect in ("tf", "tfg", "tf_executor") else op)
