"""Strings, lookup tables and the parsing of records."""

from graphstat.model.dtypes import DType, element_size
from graphstat.shapes.facts import Fact, Held
from graphstat.shapes.patterns import table
from graphstat.shapes.rules.elementwise import same_or_scalar
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Size, Sizes, broadcast, count, divided, joined, merge, plus, ranked, size_at, spliced


def _decode_padded(site: Site) -> Sizes:
    return joined(site.shape(0), (divided(site.as_size(1), element_size(site.attr("out_type", DType).name)),))


def _by_name(site: Site, **shapes: Sizes | list[Sizes]) -> list[Sizes]:
    """A shape for each of the op's named outputs, or a list with one for each tensor of that output."""
    results = []
    for name, ports in site.ports.outputs.ranges.items():
        given = shapes.get(name)
        results += [*given, *[None] * len(ports)][: len(ports)] if isinstance(given, list) else [given] * len(ports)
    return results


def _splits(batch: Sizes) -> Sizes:
    return (plus(count(batch), 1) if batch else None,)


def _parse_example(site: Site) -> list[Sizes]:
    batch = ranked(site.shape(0), 1) if site.node.op == "ParseExample" else site.shape(0)
    batch = () if site.node.op == "ParseSingleExample" else batch
    rank: Size = None if batch is None else len(batch) + 1
    return _by_name(
        site,
        sparse_indices=(None, rank),
        sparse_values=(None,),
        sparse_shapes=(rank,),
        dense_values=[joined(batch, shape) for shape in site.attr_shapes("dense_shapes")],
        ragged_values=(None,),
        ragged_row_splits=_splits(batch),
    )


def _parse_sequence(site: Site) -> list[Sizes]:
    batch = () if "Single" in site.node.op else site.shape(0) if "V2" in site.node.op else ranked(site.shape(0), 1)
    rank: Size = None if batch is None else len(batch) + 1
    return _by_name(
        site,
        context_sparse_indices=(None, rank),
        context_sparse_values=(None,),
        context_sparse_shapes=(rank,),
        context_dense_values=[joined(batch, shape) for shape in site.attr_shapes("context_dense_shapes")],
        context_ragged_values=(None,),
        context_ragged_row_splits=_splits(batch),
        feature_list_sparse_indices=(None, plus(rank, 1)),
        feature_list_sparse_values=(None,),
        feature_list_sparse_shapes=(plus(rank, 1),),
        feature_list_dense_values=[joined(batch, (None,), s) for s in site.attr_shapes("feature_list_dense_shapes")],
        feature_list_dense_lengths=batch,
        feature_list_ragged_values=(None,),
        feature_list_ragged_outer_splits=_splits(batch),
        feature_list_ragged_inner_splits=(None,),
    )


def _decode_proto(site: Site) -> list[Sizes]:
    fields = len(site.attr_list("field_names", bytes))
    return _by_name(site, sizes=joined(site.shape(0), (fields,)), values=joined(site.shape(0), (None,)))


def _lookup_table(site: Site) -> Fact:
    """It holds a key and a value."""
    value = site.attr_shape("value_shape") if "OfTensors" in site.node.op or "Dense" in site.node.op else ()
    key = site.shape(0) if site.inputs else ()
    return Fact(() if site.node.op.endswith("V2") or "Anonymous" in site.node.op else (2,), None, Held((key, value)))


def _look_up(site: Site) -> Sizes:
    keys, key = site.shape(1), site.held(0)
    return None if keys is None or key is None else joined(keys[: len(keys) - len(key)], site.held(0, 1))


def _substr(site: Site) -> Sizes:
    return site.shape(0) if site.shape(1) == () else broadcast(site.shape(0), site.shape(1))


RULES = table(
    ("AsString StringToNumber StringLength StringLower StringUpper StringStrip EncodeBase64 DecodeBase64", "x -> x"),
    ("StringToHashBucket StringToHashBucketFast StringToHashBucketStrong _TensorToHashBucketFast", "x -> x"),
    ("RegexReplace StaticRegexReplace RegexFullMatch StaticRegexFullMatch UnicodeScript UnicodeTranscode", "x -> x"),
    ("DecodeCompressed DecodeJSONExample DecodeCSV", "x -> x"),
    ("StringJoin", same_or_scalar),
    ("Substr", _substr),
    ("StringNGrams", "_ [n] -> [?] [n]"),
    ("UnicodeDecode UnicodeDecodeWithOffsets", lambda site: [(plus(count(site.shape(0)), 1),), (None,), (None,)]),
    ("UnicodeEncode", lambda site: (plus(ranked(site.shape(1), 1)[0], -1),)),
    ("Fingerprint", lambda site: (size_at(site.shape(0), 0), None)),
    ("DecodeRaw", "x -> [*x,?]"),
    ("DecodePaddedRaw", _decode_padded),
    ("DecodeProtoV2", _decode_proto),
    ("EncodeProto", lambda site: merge(*(spliced(fact.shape, -1) for fact in site.inputs))),
    ("ParseExample ParseExampleV2 ParseSingleExample", _parse_example),
    ("ParseSequenceExample ParseSequenceExampleV2 ParseSingleSequenceExample", _parse_sequence),
    ("HashTable HashTableV2 MutableHashTable MutableHashTableV2 AnonymousHashTable", _lookup_table),
    ("MutableHashTableOfTensors MutableHashTableOfTensorsV2 MutableDenseHashTableV2", _lookup_table),
    ("LookupTableFind LookupTableFindV2", _look_up),
    ("LookupTableExportV2", lambda site: [joined((None,), site.held(0, part)) for part in (0, 1)]),
)
