"""Groups of ops that more than one analysis must recognise. Each holds kinds, so it serves every format."""


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


WEIGHT = "Weight"
"""A constant that is a parameter, in a format that has no variables for those."""
CONSTANTS = _ops("Const HostConst") | {WEIGHT}
PLACEHOLDERS = _ops("Placeholder PlaceholderV2")
ARGUMENTS = frozenset({"_Arg", "_DeviceArg"})
RETURNS = frozenset({"_Retval", "_DeviceRetval"})
REF_VARIABLES = _ops("Variable VariableV2")
VARIABLES = REF_VARIABLES | _ops("VarHandleOp")
VARIABLE_READS = VARIABLES | {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape"}

SWITCHES = _ops("Switch RefSwitch _SwitchN")
MERGES = _ops("Merge RefMerge _XlaMerge")
ENTERS = _ops("Enter RefEnter")
EXITS = _ops("Exit RefExit")
NEXT_ITERATIONS = _ops("NextIteration RefNextIteration")
LOOP_CONDS = _ops("LoopCond")
V1_CONTROL_FLOW = SWITCHES | MERGES | ENTERS | EXITS | NEXT_ITERATIONS | LOOP_CONDS
IDENTITIES = _ops("Identity RefIdentity")
STACK_PUSHES = _ops("StackPush StackPushV2")
STACK_POPS = _ops("StackPop StackPopV2")
SHAPE_READERS = frozenset({"Shape", "Rank", "Size"})

PARTITIONED_CALLS = _ops("PartitionedCall StatefulPartitionedCall Call HloCall")
IFS = _ops("If StatelessIf _If")
CASES = _ops("Case StatelessCase")
WHILES = _ops("While StatelessWhile _While SequentialWhile")
MANUAL_COMPUTATION = "ManualComputation"
"""Its region runs on each shard of its inputs."""
STRUCTURE = _ops("Structure Region")
"""What a format only writes around its ops, such as a function's definition or a return."""
FUSION = "HloFusion"
"""It runs its function as one kernel, whose inner results have no memory."""
COLLECTIVES = _ops(
    """HloAllGather HloAllReduce HloAllToAll HloCollectiveBroadcast HloCollectivePermute HloRaggedAllToAll
    HloReduceScatter"""
)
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

# The size of a result depends on the values of the data, or on those of an operand that says how many.
_SELECT_BY_DATA = _ops(
    """DynamicPartition ListDiff NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4
    NonMaxSuppressionV5 Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2 Where"""
)
_SELECT_BY_OPERAND = _ops("Slice StridedSlice TopKV2")
SELECTIONS = _SELECT_BY_DATA | _SELECT_BY_OPERAND
"""They give no more than their first input has."""
SIZED_BY_DATA = _SELECT_BY_DATA | _ops(
    """CTCBeamSearchDecoder CTCGreedyDecoder DecodeBmp DecodeImage DecodeJpeg DecodePng DecodeRaw DecodeWav
    DenseToDenseSetOperation DynamicStitch ParallelDynamicStitch ParseExample ParseExampleV2 ParseSequenceExampleV2
    ParseSingleExample RaggedGather RaggedRange RaggedTensorToTensor SegmentMax SegmentMean SegmentMin SegmentProd
    SegmentSum SparseFillEmptyRows SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum SparseSlice StringNGrams
    StringSplit StringSplitV2 UnicodeDecode UnicodeDecodeWithOffsets"""
)
SIZED_BY_OPERAND = _SELECT_BY_OPERAND | _ops(
    """Bincount DenseBincount Fill OneHot Range ResizeBilinear ResizeNearestNeighbor SparseToDense UnsortedSegmentMax
    UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum"""
)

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
