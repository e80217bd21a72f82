"""The line of the user's program that made each node, from the stack traces that TensorFlow recorded."""

from functools import cached_property
from pathlib import Path

from google.protobuf.message import DecodeError

from graphstat.formats.reading import MAX_BINARY_BYTES
from graphstat.formats.stack_traces import users_line
from graphstat.formats.tensorflow import schema
from graphstat.ir.graph import Origin

_IN_A_SAVED_MODEL = "debug/saved_model_debug_info.pb"


class DebugInfo:
    def __init__(self, in_graph: bytes, folder: Path | None) -> None:
        """A SavedModel keeps it in a file of its `folder`, which is read only if a line is asked for."""
        self._in_graph, self._folder = in_graph, folder

    def location(self, node: Origin) -> str | None:
        info = self._message
        keys = [f"{node.name}@{node.function}"] if node.function else [f"{node.name}@", node.name]
        trace = next(filter(None, map(self._trace, keys)), None)
        if trace is None:
            return None
        by_id = [info.frames_by_id[own] for own in trace.frame_id if own in info.frames_by_id]
        frames = [own for own in (*trace.file_line_cols, *by_id) if 0 <= own.file_index < len(info.files)]
        return users_line((info.files[own.file_index], own.line) for own in reversed(frames))

    def _trace(self, key: str) -> schema.Message | None:
        """Newer versions of TensorFlow number the traces and their frames."""
        info = self._message
        return (
            info.traces_by_id.get(info.name_to_trace_id[key]) if key in info.name_to_trace_id else info.traces.get(key)
        )

    @cached_property
    def _message(self) -> schema.Message:
        parse = schema.message_class("GraphDebugInfo").FromString
        try:
            return parse(self._in_graph or self._in_folder())
        except (OSError, DecodeError):  # no answer depends on it
            return parse(b"")

    def _in_folder(self) -> bytes:
        file = self._folder and self._folder / _IN_A_SAVED_MODEL
        return file.read_bytes() if file and file.is_file() and file.stat().st_size <= MAX_BINARY_BYTES else b""
