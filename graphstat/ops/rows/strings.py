"""Strings, lookup tables and the parsing of records."""

from graphstat.ir.dtypes import DType, element_size
from graphstat.ir.sizes import Size, Sizes, broadcast, concat, count, divided, merge, plus, ranked, size_at, spliced
from graphstat.ops.facts import Fact, HandleData
from graphstat.ops.formula import free
from graphstat.ops.row import Row
from graphstat.ops.rows.elementwise import same_or_scalar
from graphstat.ops.rule import Context, Result


def _decode_padded(ctx: Context) -> Sizes:
    return concat(ctx.shape(0), (divided(ctx.as_size(1), element_size(ctx.attr("out_type", DType).name)),))


def _by_name(ctx: Context, **shapes: Result | list[Result]) -> list[Result]:
    """A shape for each of the op's named outputs, or a list with one for each tensor of that output."""
    results = []
    for name, ports in ctx.ports.outputs.ranges.items():
        given = shapes.get(name)
        results += [*given, *[None] * len(ports)][: len(ports)] if isinstance(given, list) else [given] * len(ports)
    return results


def _splits(batch: Sizes) -> Sizes:
    return (plus(count(batch), 1) if batch else None,)


def _parse_example(ctx: Context) -> list[Result]:
    batch = ranked(ctx.shape(0), 1) if ctx.node.kind == "ParseExample" else ctx.shape(0)
    batch = () if ctx.node.kind == "ParseSingleExample" else batch
    rank: Size = None if batch is None else len(batch) + 1
    return _by_name(
        ctx,
        sparse_indices=(None, rank),
        sparse_values=(None,),
        sparse_shapes=Fact((rank,), concat(batch, (None,)) if batch else None),
        dense_values=[concat(batch, shape) for shape in ctx.attr_shapes("dense_shapes")],
        ragged_values=(None,),
        ragged_row_splits=_splits(batch),
    )


def _parse_sequence(ctx: Context) -> list[Result]:
    batch = () if "Single" in ctx.node.kind else ctx.shape(0) if "V2" in ctx.node.kind else ranked(ctx.shape(0), 1)
    rank: Size = None if batch is None else len(batch) + 1
    return _by_name(
        ctx,
        context_sparse_indices=(None, rank),
        context_sparse_values=(None,),
        context_sparse_shapes=(rank,),
        context_dense_values=[concat(batch, shape) for shape in ctx.attr_shapes("context_dense_shapes")],
        context_ragged_values=(None,),
        context_ragged_row_splits=_splits(batch),
        feature_list_sparse_indices=(None, plus(rank, 1)),
        feature_list_sparse_values=(None,),
        feature_list_sparse_shapes=(plus(rank, 1),),
        feature_list_dense_values=[concat(batch, (None,), s) for s in ctx.attr_shapes("feature_list_dense_shapes")],
        feature_list_dense_lengths=batch,
        feature_list_ragged_values=(None,),
        feature_list_ragged_outer_splits=_splits(batch),
        feature_list_ragged_inner_splits=(None,),
    )


def _decode_proto(ctx: Context) -> list[Result]:
    fields = len(ctx.attr_list("field_names", bytes))
    return _by_name(ctx, sizes=concat(ctx.shape(0), (fields,)), values=concat(ctx.shape(0), (None,)))


def _lookup_table(ctx: Context) -> Fact:
    """It holds a key and a value."""
    value = ctx.attr_shape("value_shape") if "OfTensors" in ctx.node.kind or "Dense" in ctx.node.kind else ()
    key = ctx.shape(0) if ctx.inputs else ()
    is_resource = ctx.node.kind.endswith("V2") or "Anonymous" in ctx.node.kind
    return Fact(() if is_resource else (2,), contents=HandleData((key, value)))


def _look_up(ctx: Context) -> Sizes:
    keys, key = ctx.shape(1), ctx.handle_shape(0)
    return None if keys is None or key is None else concat(keys[: len(keys) - len(key)], ctx.handle_shape(0, 1))


def _substr(ctx: Context) -> Sizes:
    return ctx.shape(0) if ctx.shape(1) == () else broadcast(ctx.shape(0), ctx.shape(1))


def _split(ctx: Context) -> list[Sizes | Fact]:
    """A sparse tensor with a row for each string."""
    (rows,) = ranked(ctx.shape(0), 1)
    return [(None, 2), (None,), Fact((2,), (rows, None))]


ROWS = [
    Row("AsString StringToNumber StringLength StringLower", "x -> x", free),
    Row("StringUpper StringStrip EncodeBase64 DecodeBase64", "x -> x", free),
    Row("StringToHashBucket StringToHashBucketFast StringToHashBucketStrong", "x -> x", free),
    Row("_TensorToHashBucketFast", "x -> x"),
    Row("RegexReplace StaticRegexReplace RegexFullMatch StaticRegexFullMatch", "x -> x"),
    Row("UnicodeScript UnicodeTranscode", "x -> x", free),
    Row("DecodeCompressed DecodeJSONExample DecodeCSV", "x -> x", free),
    Row("StringJoin", same_or_scalar, free),
    Row("Substr", _substr, free),
    Row("StringSplit StringSplitV2", _split, free),
    Row("StringNGrams", "_ [n] -> [?] [n]", free),
    Row(
        "UnicodeDecode UnicodeDecodeWithOffsets", lambda ctx: [(plus(count(ctx.shape(0)), 1),), (None,), (None,)], free
    ),
    Row("UnicodeEncode", lambda ctx: (plus(ranked(ctx.shape(1), 1)[0], -1),), free),
    Row("Fingerprint", lambda ctx: (size_at(ctx.shape(0), 0), None), free),
    Row("DecodeRaw", "x -> [*x,?]", free),
    Row("DecodePaddedRaw", _decode_padded, free),
    Row("DecodeProtoV2", _decode_proto, free),
    Row("EncodeProto", lambda ctx: merge(*(spliced(fact.shape, -1) for fact in ctx.inputs)), free),
    Row("ParseExample ParseExampleV2 ParseSingleExample", _parse_example, free),
    Row("ParseSequenceExample ParseSequenceExampleV2 ParseSingleSequenceExample", _parse_sequence, free),
    Row("HashTable HashTableV2 MutableHashTable MutableHashTableV2 AnonymousHashTable", _lookup_table, free),
    Row("MutableHashTableOfTensors MutableHashTableOfTensorsV2 MutableDenseHashTableV2", _lookup_table, free),
    Row("LookupTableFind LookupTableFindV2", _look_up, free),
    Row("LookupTableExportV2", lambda ctx: [concat((None,), ctx.handle_shape(0, part)) for part in (0, 1)], free),
]
