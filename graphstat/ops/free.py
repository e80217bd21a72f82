"""Which ops do no arithmetic, of those that have no row to say so."""

import re
from collections.abc import Sequence
from functools import lru_cache

from graphstat.ir.dtypes import DType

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


def seems_free(kind: str, inputs: Sequence[DType], outputs: Sequence[DType]) -> bool:
    """For one of TensorFlow's ops. Any other that takes numbers, or gives floats, may compute."""
    if _is_of_a_free_family(kind):
        return True
    takes_numbers = any(dtype.name not in _NOT_NUMBERS for dtype in inputs)
    gives_floats = any(not (dtype.name or "").startswith((*_NOT_NUMBERS, "int", "uint", "bool")) for dtype in outputs)
    return not (takes_numbers or gives_floats or "PyFunc" in kind or kind.startswith("SparseMatrix"))


@lru_cache(4096)
def _is_of_a_free_family(kind: str) -> bool:
    return re.search("|".join(_PATTERNS.split()), kind) is not None
