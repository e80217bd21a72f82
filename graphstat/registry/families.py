"""Groups of ops that more than one analysis must recognise."""

CONSTANTS = frozenset({"Const", "HostConst"})
PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})
ARGUMENTS = frozenset({"_Arg", "_DeviceArg"})
RETURNS = frozenset({"_Retval", "_DeviceRetval"})
REF_VARIABLES = frozenset({"Variable", "VariableV2"})
VARIABLES = REF_VARIABLES | {"VarHandleOp"}
VARIABLE_READS = VARIABLES | {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"}

SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
MERGES = frozenset({"Merge", "RefMerge", "_XlaMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
EXITS = frozenset({"Exit", "RefExit"})
NEXT_ITERATIONS = frozenset({"NextIteration", "RefNextIteration"})
V1_CONTROL_FLOW = SWITCHES | MERGES | ENTERS | EXITS | NEXT_ITERATIONS | {"LoopCond"}
IDENTITIES = frozenset({"Identity", "RefIdentity"})
SHAPE_READERS = frozenset({"Shape", "Rank", "Size"})

PARTITIONED_CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
IFS = frozenset({"If", "StatelessIf", "_If"})
CASES = frozenset({"Case", "StatelessCase"})
WHILES = frozenset({"While", "StatelessWhile", "_While"})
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
