"""The ops that do no arithmetic: they hold, move, choose or convert numbers, or work on text."""

import re
from functools import lru_cache

from graphstat.ops import families
from graphstat.ops.ports import Operation
from graphstat.ops.variants import variant_of

_NAMES = """
    Assert Assign AssignVariableOp BatchToSpace BatchToSpaceND Bitcast BroadcastArgs BroadcastGradientArgs BroadcastTo
    Cast Complex Concat ConcatOffset ConcatV2 Conj ConjugateTranspose DataFormatDimMap DataFormatVecPermute DeepCopy
    DepthToSpace DestroyTemporaryVariable Diag DiagPart DynamicPartition DynamicStitch Empty EnsureShape ExpandDims
    ExtractImagePatches ExtractVolumePatches FakeParam Fill Gather GatherNd GatherV2 GuaranteeConst IdentityN Imag
    ImmutableConst InplaceUpdate InvertPermutation IsVariableInitialized ListDiff MatrixBandPart MirrorPad OneHot
    OnesLike Pack Pad PadV2 ParallelConcat ParallelDynamicStitch PreventGradient Print Range ReadVariableOp Real
    RefSelect Reshape ResizeNearestNeighbor ResourceGather ResourceGatherNd Reverse ReverseSequence ReverseV2 Roll
    ScatterNd Select SelectV2 ShapeN Slice Snapshot SpaceToBatch SpaceToBatchND SpaceToDepth SparseConcat
    SparseFillEmptyRows SparseReorder SparseReshape SparseSlice SparseSplit SparseToDense Split SplitV Squeeze
    StopGradient StridedSlice StridedSliceGrad TemporaryVariable Tile ToBool Transpose Unpack VariableShape Where
    ZerosLike AsString Fingerprint ReduceJoin Substr UnsortedSegmentJoin RaggedCross RaggedFillEmptyRows RaggedGather
    RaggedRange XlaClusterOutput XlaConcatND XlaDynamicSlice XlaDynamicUpdateSlice XlaGather XlaOptimizationBarrier
    XlaPad XlaSharding XlaSplitND _ArrayToList _EagerConst _HostCast _ListToArray _ReadVariablesOp
"""
_FAMILIES = (families.CONSTANTS, families.INPUTS, families.RETURNS, families.VARIABLES, families.IDENTITIES)
_FREE = frozenset(_NAMES.split()).union(*_FAMILIES, families.V1_CONTROL_FLOW, families.SHAPE_READERS)
# Each is a part of the names of a family.
_PATTERNS = r"""
    Tensor(List|Array|Map) ^Stack Queue ^Optional ^Barrier (Stage|Unstage|MapPeek)(Peek|NoKey)?$ Dataset Iterator
    Table ^Parse ^(De|En)code ^(Des|S)erialize ^String ^Unicode ^SparseCross ^RaggedTensor ^CompositeTensor
    ^(Save|Restore) ^Sharded ^Reader Summary(V2)?$ ^CheckNumerics ^Debug.*Identity ^_?Copy ^(In|Out)feed
    ^_?(Host|Xla)?(Send|Recv) ^TPU(Replicated|Partitioned)(In|Out)put ^XlaSpmd ^_ScopedAllocator ^_ParallelConcat
    Scatter(Nd)?Update$ StridedSlice(Assign|Update)$ ^Matrix(Set)?Diag ^CudnnRNN(Params|Canonical)
    ^(Uniform|Xla)?(Q|Req|Deq)uantize(V2|PerChannel|DownAndShrinkRange)?$ ^_Mkl(QuantizeV2|Dequantize)$
    ^QuantizeAndDequantize ^FakeQuant ^RequantizationRange
"""
_NOT_NUMBERS = ("string", "resource", "variant")


def is_free(operation: Operation) -> bool:
    """Any other op that takes numbers, or gives floats, may compute."""
    op, ports = operation.node.op, operation.ports
    if operation.spec is None:
        return op in _FREE
    if _is_listed(op):
        return True
    takes_numbers = any(dtype.name not in _NOT_NUMBERS for dtype in ports.inputs.dtypes or ())
    gives_floats = any(
        not (dtype.name or "").startswith((*_NOT_NUMBERS, "int", "uint", "bool")) for dtype in ports.dtypes
    )
    return not (takes_numbers or gives_floats or "PyFunc" in op or op.startswith("SparseMatrix"))


@lru_cache(4096)
def _is_listed(op: str) -> bool:
    variant = variant_of(op)
    return (variant.plain if variant else op) in _FREE or re.search("|".join(_PATTERNS.split()), op) is not None
