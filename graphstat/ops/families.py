"""Groups of ops that more than one analysis must recognise."""


def _in_mlir_too(*ops: str) -> frozenset[str]:
    return frozenset(f"{dialect}{op}" for op in ops for dialect in ("", "tf.", "tfg.", "tf_executor."))


def _in_hlo(op: str) -> set[str]:
    return {f"mhlo.{op}", f"stablehlo.{op}"}


CONSTANTS = _in_mlir_too("Const", "HostConst") | _in_hlo("constant")
CONSTANTS |= {"arith.constant", "chlo.constant", "sdy.constant", "tfl.pseudo_const", "tfl.pseudo_qconst"}
PLACEHOLDERS = _in_mlir_too("Placeholder", "PlaceholderV2")
ARGUMENTS = frozenset({"_Arg", "_DeviceArg"})
RETURNS = frozenset({"_Retval", "_DeviceRetval"})
REF_VARIABLES = _in_mlir_too("Variable", "VariableV2")
VARIABLES = REF_VARIABLES | _in_mlir_too("VarHandleOp")
VARIABLE_READS = VARIABLES | {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"}

SWITCHES = _in_mlir_too("Switch", "RefSwitch", "_SwitchN")
MERGES = _in_mlir_too("Merge", "RefMerge", "_XlaMerge")
ENTERS = _in_mlir_too("Enter", "RefEnter")
EXITS = _in_mlir_too("Exit", "RefExit")
NEXT_ITERATIONS = _in_mlir_too("NextIteration", "RefNextIteration", "NextIteration.Source")
LOOP_CONDS = _in_mlir_too("LoopCond")
V1_CONTROL_FLOW = SWITCHES | MERGES | ENTERS | EXITS | NEXT_ITERATIONS | LOOP_CONDS
IDENTITIES = _in_mlir_too("Identity", "RefIdentity")
SHAPE_READERS = frozenset({"Shape", "Rank", "Size"})

PARTITIONED_CALLS = _in_mlir_too("PartitionedCall", "StatefulPartitionedCall") | {"tf.LegacyCall", "func.call"}
IFS = _in_mlir_too("If", "StatelessIf", "_If", "IfRegion", "StatelessIfRegion") | _in_hlo("if") | {"tfl.if"}
CASES = _in_mlir_too("Case", "StatelessCase", "CaseRegion", "StatelessCaseRegion") | _in_hlo("case")
WHILES = _in_mlir_too("While", "StatelessWhile", "_While", "WhileRegion", "StatelessWhileRegion")
WHILES |= _in_hlo("while") | {"tfl.while"}
XLA_LAUNCHES = frozenset({"XlaLaunch", "XlaLaunchV2", "_XlaLaunch"})
SAVER_FUNCTIONS = ("__inference__traced_save", "__inference__traced_restore")  # how their names start
TABLES = frozenset({"HashTable", "HashTableV2", "MutableHashTable", "MutableHashTableV2"})

DEQUEUES = frozenset(f"QueueDequeue{kind}{version}" for kind in ("", "Many", "UpTo") for version in ("", "V2"))
ITERATOR_READS = frozenset({"IteratorGetNext", "IteratorGetNextSync", "MultiDeviceIteratorGetNextFromShard"})
INPUTS = (
    PLACEHOLDERS
    | ARGUMENTS
    | DEQUEUES
    | ITERATOR_READS
    | {"PlaceholderWithDefault", "InfeedDequeue", "InfeedDequeueTuple", "_Recv", "_HostRecv"}
)


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Arithmetic on each element: of one tensor, of two that are broadcast, and of a gradient and a tensor of its shape.
UNARY_MATH = _ops(
    """Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0
    BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Ceil ComplexAbs Cos Cosh Dawsn Digamma Elu Erf Erfc Erfinv Exp Expint
    Expm1 Floor FresnelCos FresnelSin Inv IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p LogicalNot Ndtri Neg
    Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Spence Sqrt Square Tan Tanh"""
)
BINARY_MATH = _ops(
    """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan FloorDiv FloorMod Greater GreaterEqual Igamma
    IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NextAfter
    Polygamma Pow RandomGammaGrad RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy
    Zeta"""
)
GRADIENT_MATH = _ops(
    """EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad
    SoftsignGrad SqrtGrad TanhGrad"""
)
REDUCTIONS = _ops("All Any EuclideanNorm Max Mean Min Prod Sum")
# What follows Apply, ResourceApply and their sparse forms in an op's name.
OPTIMIZERS = _ops(
    """AdaMax Adadelta Adagrad AdagradDA AdagradV2 Adam AdamWithAmsgrad AddSign CenteredRMSProp Ftrl FtrlV2
    GradientDescent KerasMomentum Momentum PowerSign ProximalAdagrad ProximalGradientDescent RMSProp"""
)
SLOT_NAMES = r"Adam\w*|Adagrad|Adadelta|Momentum|RMSProp|Ftrl|adam_[mv]"
"""A pattern for what TF1's optimizers add to a variable's name, to name their state for it."""
