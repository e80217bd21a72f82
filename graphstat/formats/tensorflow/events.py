"""A TensorBoard event file: records of a length, its checksum, an Event and the Event's checksum."""

from collections.abc import Iterator
from typing import IO

import google_crc32c

from graphstat.diagnostics import diagnostic
from graphstat.formats.checksum import masked
from graphstat.formats.reading import Parsed, Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tensorflow import binary, wire

_HEADER, _FOOTER = 12, 4
_GRAPH_FIELDS = {4: "GraphDef", 9: "MetaGraphDef"}
# What tf.summary.trace_export writes is a string in a summary of one of TensorBoard's plugins.
_SUMMARY = 5
_SMALLEST_TRACE = 100  # bytes; most summaries are scalars, which are smaller
_TRACE_PLUGINS = (b"graph_run_metadata_graph", b"graph_run_metadata")
_PLUGIN_NAME = (9, 1, 1)  # metadata.plugin_data.plugin_name
_TRACED_GRAPHS = (8, 8, 4, 2)  # tensor.string_val, which is a RunMetadata: function_graphs.pre_optimization_graph


def is_record_header(header: bytes) -> bool:
    """Whether the length's CRC-32C is right."""
    return header[8:_HEADER] == masked(google_crc32c.value(header[:8])).to_bytes(4, "little")


def read(source: Source) -> Parsed:
    graphs: list[tuple[str, wire.Field]] = []
    position = 0
    with source.open() as file:
        while position + _HEADER <= source.size:
            file.seek(position)
            end = position + _HEADER + int.from_bytes(file.read(8), "little")
            if end + _FOOTER > source.size or end == position + _HEADER:
                break
            try:
                event = list(wire.fields(file, position + _HEADER, end))
            except Unreadable:
                break
            graphs += _graphs(file, event)
            position = end + _FOOTER
    diagnostics = []
    if position < source.size:
        diagnostics.append(diagnostic("damaged-record", position))
    if not graphs:
        advice = "is an event file, or another file of TFRecords, with no graph. Try the run's other event files."
        raise Unreadable(" ".join([advice, *(own.in_words() for own in diagnostics)]))
    if len(graphs) > 1:
        diagnostics.append(diagnostic("last-graph", len(graphs)))
    message_name, last = graphs[-1]
    parsed = binary.read_message(source, last.value, last.end, message_name)
    return parsed._replace(container="events", diagnostics=tuple(diagnostics))


def _graphs(file: IO[bytes], event: list[wire.Field]) -> Iterator[tuple[str, wire.Field]]:
    for field in event:
        if field.number in _GRAPH_FIELDS and field.wire_type == wire.LENGTH:
            yield _GRAPH_FIELDS[field.number], field
        elif field.number == _SUMMARY and field.end - field.value > _SMALLEST_TRACE:
            for value in wire.along(file, field, (1,)):
                if any(wire.content(file, name) in _TRACE_PLUGINS for name in wire.along(file, value, _PLUGIN_NAME)):
                    # A trace also has a small graph for each eager op, so its largest comes last.
                    traced = sorted(wire.along(file, value, _TRACED_GRAPHS), key=lambda graph: graph.end - graph.value)
                    yield from (("GraphDef", graph) for graph in traced)
