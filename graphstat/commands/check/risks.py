"""What imports well and may still surprise. No finding here doesn't mean that a graph is safe."""

import re
from collections import defaultdict
from collections.abc import Iterator

from graphstat.commands.findings import Finding, finding
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.roles import auxiliary_roles
from graphstat.ir.attrs import text
from graphstat.ir.graph import Graph
from graphstat.ops.families import SAVER_FUNCTIONS
from graphstat.ops.ops import constant_of

_RISKS = re.compile(
    r"(?P<python>(Eager)?PyFunc(Stateless)?)"
    r"|(?P<files>ReadFile|WriteFile|(Experimental)?MatchingFiles(Dataset)?|Save(V2|Slices|Dataset(V2)?)?|Restore(V2|Slice)?"
    r"|MergeV2Checkpoints|ImmutableConst|LoadAndRemapMatrix|GenerateVocabRemapping|InitializeTableFromTextFile(V2)?"
    r"|(WholeFile|TextLine|TFRecord|FixedLengthRecord|LMDB)Reader(V2)?|RecordInput|CreateSummary(File|Db)Writer"
    r"|(Experimental)?(TextLine|TFRecord|FixedLengthRecord|CSV|LMDB|Sql|Load|Snapshot|SnapshotChunk)Dataset(V2|Reader)?"
    r"|(Experimental)?DatasetToTFRecord|DistributedSave|FileSystemSetConfiguration|Skipgram"
    r"|Debug(Identity|NanCount|NumericSummary)(V2|V3)?|DumpTensor|CalibrationStatisticsSaver|ListSnapshotChunksDataset"
    r"|DTensorRestoreV2|SnapshotNestedDatasetReader|SnapshotDatasetReader)"
)
_CHECKPOINT_OPS = {"Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2", "RestoreSlice", "MergeV2Checkpoints"}
_LIMIT = 2**31
_NEAR = 0.75 * _LIMIT
_BYTES_PER_NODE = 100  # about what a node takes beside its names and its values


def risky_ops(flows: Dataflows, flow: Dataflow) -> Iterator[Finding]:
    """One finding for each op, at its first node."""
    uses, saving = defaultdict(list), _ordinary_saver(flows, flow)
    for number, node in enumerate(flow.nodes):
        if number not in saving and (_RISKS.fullmatch(node.op) or _is_given_a_file(flow, number)):
            uses[node.op].append(number)
    for op, (first, *others) in uses.items():
        match = _RISKS.fullmatch(op)
        more = f" {len(others):,} more nodes here use it." if others else ""
        if match and match["python"]:
            yield finding("runs-python", flow, first, f"{op} runs Python code.{more}")
        else:
            yield finding("touches-files", flow, first, f"{op} can read or write files.{more}")


def _is_given_a_file(flow: Dataflow, number: int) -> bool:
    """These ops touch a file only if they are given one."""
    node = flow.nodes[number]
    if node.op == "PrintV2":
        return (text(node.attrs.get("output_stream")) or "").startswith("file:")
    if node.op == "FixedUnigramCandidateSampler":
        return bool(node.attrs.get("vocab_file"))
    if node.op not in ("CacheDataset", "CacheDatasetV2"):
        return False
    filenames = [constant_of(flow.nodes[source]) for source, _ in flow.data_inputs(number)][1:2]
    return not all(filename and filename.values(1) == [b""] for filename in filenames)


def _ordinary_saver(flows: Dataflows, flow: Dataflow) -> set[int]:
    """The checkpoint ops that every export has. They run only when the user saves or restores."""
    checkpoint_ops = set(flow.numbers_of(_CHECKPOINT_OPS))
    if not checkpoint_ops or (flow.name and not flow.name.startswith(SAVER_FUNCTIONS)):
        return set()
    main = flows[None]
    roles = auxiliary_roles(main)
    served = [main.resolve(tensor.name) for signature in main.graph.signatures for tensor in signature.outputs]
    others = [number for number in range(len(main.nodes)) if roles.get(number) != "saver"]
    used = walks.ancestors(main.digraph, [*others, *(output[0] for output in served if output)])
    if flow.name is None:
        return checkpoint_ops - used
    return set() if flow.name in flows.reachable_functions(main.nodes[number] for number in used) else checkpoint_ops


def size(graph: Graph) -> Iterator[Finding]:
    nodes = [node for _, body in graph.bodies() for node in body]
    tensors = graph.tensors()
    structure = sum(_BYTES_PER_NODE + len(node.name) + sum(map(len, node.inputs)) for node in nodes)
    if structure + sum(tensor.nbytes or 0 for tensor in tensors) >= _NEAR:  # only then are the values read
        estimate = structure + sum(tensor.stored_bytes or tensor.nbytes or 0 for tensor in tensors)
        if estimate >= _NEAR:
            message = f"As a binary file it takes about {estimate / 2**30:.2f} GiB, and protobuf's limit is 2 GiB."
            yield finding("near-size-limit", None, None, message)
