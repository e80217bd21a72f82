"""Tells the formats apart by content, and turns what their readers give into a Graph."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.formats import signs
from graphstat.formats.folders import dumped_modules, graph_file
from graphstat.formats.hlo.start import read_if_hlo
from graphstat.formats.reading import DEFAULT_MAX_BYTES, Parsed, Progress, Refused, Unreadable
from graphstat.formats.source import Source, open_source
from graphstat.formats.tensorflow import binary, events, position, schema, text, text_skim, wire
from graphstat.formats.tensorflow.convert import Converter
from graphstat.formats.tensorflow.debug_info import DebugInfo
from graphstat.formats.tensorflow.live import captures, tracing
from graphstat.formats.tensorflow.values import Values
from graphstat.ir.graph import Graph

_HEAD = 2**16
# A long string may be cut off by the end of the head. It is still passed over in one step.
_CUT_STRING = rb'"(?:[^"\\\0-\x1f]++|\\[ -~]?)*+\Z'
_CONTROL_OUTSIDE_STRINGS = re.compile(text_skim.STRING + b"|" + _CUT_STRING + rb"|([\0-\x08\x0e-\x1f])")
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
# A comment, a module, a function, an op, or an alias. A text proto's comment may look like one, but a field follows it.
_MLIR_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?://|module\b|func\s*@|\w+\.\w+(?:\s*[@%]|\s+(?:[{#]|public|private|generic))"
    rb"|\"\w+\.[\w.]+\"\s*\(|%[\w$.-]+\s*(?::\s*\d+\s*)?[,=]|![\w$.-]+\s*=|#[\w$.-]+\s*=(?:\s*(?:loc\s*\(|#|\w+<)"
    rb"|(?!.*+(?:\s*+#.*+)*+\s*+(?:(?!module\b)\w+\s*[:{<\[]|\Z))))"
)
_TFLITE_MARK = b"TFL3"
_FROM_BYTES = "<bytes>"
# Functions are read as a GraphDef that has nothing else. These are the message and the field that hold each.
_HOLDERS = {"FunctionDef": ("FunctionDefLibrary", 1), "FunctionDefLibrary": ("GraphDef", 2)}

Loadable: TypeAlias = Any
"""A path, bytes, or one of TensorFlow's objects, whose types can't be named without importing it."""


def load(
    source: Loadable,
    *args: Any,
    tags: Collection[str] | None = None,
    max_bytes: int = DEFAULT_MAX_BYTES,
    progress: Progress | None = None,
    section: int | str | None = None,
    **kwargs: Any,
) -> Graph:
    """Read a graph from a path ("-" for standard input), from bytes, from a protobuf message, or from a
    tf.Graph, a tf.function, a tf.Module or a Keras model. `args` and `kwargs` are examples to call those with.

    `tags` picks a SavedModel's MetaGraph. Input that unpacks to more than `max_bytes` is refused.
    `section` picks a part of an MLIR file, or a stage in a folder of XLA's dumps, by its number from 1, or "all".
    `progress` is called with the name of a stage and the share of it that is done.
    """
    if isinstance(section, str) and section != "all":
        raise GraphstatError(f"The section is a number or all, not {shorten(section)}.")
    if traced := tracing.traced(source, args, kwargs):
        return captures.completed(load(traced.function.graph), traced)
    given = _path_or_bytes(source)
    name = given if isinstance(given, str) else _FROM_BYTES
    if isinstance(given, str) and (modules := dumped_modules(given)):
        from graphstat.formats.hlo import dump_folder

        return dump_folder.read(given, modules, section, lambda file: load(file, max_bytes=max_bytes))
    with _reported(name, None):
        opened = open_source(given, max_bytes)
    with _reported(name, opened):
        try:
            if opened.read(4, 4) == _TFLITE_MARK:
                from graphstat.formats.tflite import reader  # slow to import

                return reader.read(opened, name)
            if module := read_if_hlo(opened, opened.read(0, _HEAD)):
                from graphstat.formats.hlo.buffers import allocations_beside

                return replace(module, file=name, read_allocations=partial(allocations_beside, name))
            if _MLIR_START.match(opened.read(0, _HEAD)):
                from graphstat.formats import mlir  # slow to import

                return replace(mlir.read(opened, section), file=name)
            parsed = _parse(opened, progress or (lambda stage, share: None))
            if isinstance(section, int):
                parsed = parsed._replace(diagnostics=(*parsed.diagnostics, diagnostic("no-sections")))
            return _to_graph(parsed, opened, name, tags)
        except Refused:
            raise
        except Unreadable:
            sample = opened.read(0, _HEAD) + opened.read(max(opened.size - 8, _HEAD), 8)
            if looks_like := signs.describe(sample, name):
                raise Unreadable(f"is not a TensorFlow graph: it {looks_like}") from None
            raise


def _path_or_bytes(source: object) -> str | bytes:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if serialize := getattr(source, "SerializeToString", None):
        return bytes(serialize())
    if as_graph_def := getattr(source, "as_graph_def", None):
        return bytes(as_graph_def(add_shapes=True).SerializeToString())
    choices = "a path, bytes, a message such as a GraphDef, a tf.Graph, a tf.function or a Keras model"
    raise GraphstatError(f"Can't load a {type(source).__name__}: give {choices}.")


@contextmanager
def _reported(name: str, source: Source | None) -> Iterator[None]:
    name = "<stdin>" if name == "-" else name
    try:
        yield
    except Unreadable as error:
        if error.offset is None or source is None:
            raise GraphstatError(f"{name}: {error.reason}") from None
        line, column = position.line_and_column(source, error.offset)
        excerpt = position.excerpt(source, error.offset)
        raise GraphstatError(f"{name}:{line}:{column}: {error.reason}\n{excerpt}") from None
    except OSError as error:
        raise GraphstatError(f"{name}: {error.strerror or error}") from None
    except DecodeError:
        raise GraphstatError(f"{name}: is damaged, or is nested too deeply for protobuf") from None
    except MemoryError:
        raise GraphstatError(f"{name}: there is not enough memory to read it") from None


def _parse(source: Source, progress: Progress) -> Parsed:
    head = source.read(0, _HEAD)
    if not head:
        raise Unreadable("is empty")
    if events.is_record_header(head):
        return events.read(source)
    if any(token[1] for token in _CONTROL_OUTSIDE_STRINGS.finditer(head)):
        return binary.read(source)
    if _JSON_START.match(head):
        from graphstat.formats import tfjs  # slow to import

        return tfjs.read(source)
    return text.read(source, progress)


def _to_graph(parsed: Parsed, source: Source, name: str, tags: Collection[str] | None) -> Graph:
    read_span = parsed.read_span

    def fill(tensor: schema.Message) -> schema.Message | None:
        if read_span is None:
            return tensor if any(field.number > 3 for field, _ in tensor.ListFields()) else None
        spans = getattr(tensor, schema.SPAN_FIELD)
        if not spans:
            return tensor
        with _reported(name, source):
            source.require_unchanged()
            parts = map(read_span, spans[::2], spans[1::2])
            return type(tensor).FromString(b"".join([tensor.SerializeToString(), *parts]))

    diagnostics = list(parsed.diagnostics)
    (graph_def, meta), values = _graph_and_meta(parsed, tags, diagnostics), Values(fill)
    graph = Converter(values, parsed.node_runs).graph(graph_def, meta)
    _require_graph(graph, graph_def, parsed)
    folder = None if name in ("-", _FROM_BYTES) else graph_file(Path(name)).absolute().parent
    if parsed.manifest and folder:
        from graphstat.formats.tfjs.shards import read_manifest, with_values

        weights, problems = read_manifest(parsed.manifest, folder)
        graph = with_values(graph, weights)
        diagnostics += [diagnostic("unknown-values", problems[0])] if problems else []
    if skipped := sorted(parsed.skipped | {f"dtype {number}" for number in values.unknown_dtypes}):
        diagnostics.append(diagnostic("newer-schema", skipped))
    if not graph.nodes:
        diagnostics.append(diagnostic("empty-main"))
    debug_info = DebugInfo(
        graph_def.debug_info.SerializeToString(), folder if parsed.container == "savedmodel" else None
    )
    graph = replace(graph, read_location=debug_info.location)
    return replace(graph, container=parsed.container, file=name, diagnostics=tuple(diagnostics))


def _graph_and_meta(
    parsed: Parsed, tags: Collection[str] | None, diagnostics: list[Diagnostic]
) -> tuple[schema.Message, ...]:
    name, data = parsed.message_name, parsed.wire
    while name in _HOLDERS:
        name, data = _HOLDERS[name][0], wire.delimited(_HOLDERS[name][1], data)
    message = schema.message_class(name, raw_attrs=True).FromString(data)
    if name == "GraphDef":
        diagnostics += [] if tags is None else [diagnostic("no-tags")]
        return message, schema.message_class("MetaGraphDef")()
    meta = _pick(message.meta_graphs if name == "SavedModel" else [message], tags, diagnostics)
    return meta.graph_def, meta


def _pick(metas: schema.Message, tags: Collection[str] | None, diagnostics: list[Diagnostic]) -> schema.Message:
    if not metas:
        raise Unreadable("holds no graph")
    wanted = {"serve"} if tags is None else {tags} if isinstance(tags, str) else set(tags)
    chosen = next((meta for meta in metas if set(meta.meta_info_def.tags) == wanted), None)
    offered = shorten(" or ".join(",".join(meta.meta_info_def.tags) or "''" for meta in metas), 200)
    if chosen is None and tags is not None:
        raise Refused(f"has no MetaGraph tagged {','.join(sorted(wanted))}. Try --tags {offered}")
    chosen = metas[0] if chosen is None else chosen
    if tags is None and len(metas) > 1:
        shown = shorten(",".join(chosen.meta_info_def.tags)) or "with nothing"
        diagnostics.append(diagnostic("tags", len(metas), shown, offered))
    return chosen


def _require_graph(graph: Graph, graph_def: schema.Message, parsed: Parsed) -> None:
    """Many other messages parse as a GraphDef with nothing in it."""
    if any(node.op for node in graph.nodes):
        return
    if graph.nodes:
        raise Unreadable("is not a TensorFlow graph: none of its nodes has an op")
    if any(function.name for function in graph.functions):
        return
    if parsed.skipped:
        fields = shorten(", ".join(sorted(parsed.skipped)))
        raise Unreadable(f"is not a TensorFlow graph: it has no nodes, only {fields}")
    if not (graph_def.HasField("versions") or graph_def.HasField("library")):
        raise Unreadable("is empty: it holds no graph")
