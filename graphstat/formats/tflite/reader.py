"""A whole model. The first subgraph and those of the signatures are the main graph, and the others are functions."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from graphstat.diagnostics import diagnostic
from graphstat.formats.names import UniqueNames
from graphstat.formats.source import Source
from graphstat.formats.tflite.flatbuffer import Buffer, Record, Span, damaged, label
from graphstat.formats.tflite.subgraph import NOT_OPERATORS, Code, Subgraph
from graphstat.formats.tflite.tensors import Tensors, buffer_span
from graphstat.formats.tflite.values import File
from graphstat.ir.attrs import NO_ATTRS
from graphstat.ir.graph import Function, Graph, Node, Signature, SignatureTensor
from graphstat.ir.op import ArgSpec, OpSpec
from graphstat.ir.pieces import Piece
from graphstat.ir.tensor import Tensor

_NEWER = "BUILTIN_"


def read(source: Source, name: str) -> Graph:
    with _mapped(source) as content:
        return _graph(Buffer(content), File(source, name))


@contextmanager
def _mapped(source: Source) -> Iterator[Any]:
    """So only the pages that hold the graph are read."""
    with source.open() as file:
        if hasattr(file, "getvalue"):
            yield file.getvalue()
            return
        file.flush()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield content


def _graph(buffer: Buffer, file: File) -> Graph:
    model = buffer.root("Model")
    records, stated = model["subgraphs"], model["signature_defs"]
    if not records or any(own["subgraph_index"] >= len(records) for own in stated):
        raise damaged("it lacks a subgraph")
    buffers = [buffer_span(buffer, record) for record in model["buffers"]]
    codes = list(map(_code, model["operator_codes"]))
    function_name = partial(_function_name, _subgraph_names(records, codes))
    entries = {0, *(own["subgraph_index"] for own in stated)}
    main_names, subgraphs, unread, unscaled = UniqueNames(), [], [], []
    for number, record in enumerate(records):
        _require_large_options(buffer, record)
        tensors = Tensors(file, buffers, record["tensors"])
        names, input_kind = (main_names, "Placeholder") if number in entries else (UniqueNames(), "_Arg")
        subgraphs.append(Subgraph(record, tensors, codes, function_name, names, input_kind))
        unread += tensors.unread
        unscaled += tensors.unscaled
    signatures = [_signature(own, subgraphs[own["subgraph_index"]]) for own in stated]
    if all(own["subgraph_index"] for own in stated):
        signatures.insert(0, _implied_signature(function_name(0), subgraphs[0]))
    newer = sorted({code.op for code in codes if code.op.startswith(_NEWER)})
    diagnostics = [diagnostic("unread-constants", unread)] if unread else []
    diagnostics += [diagnostic("unusable-scales", unscaled)] if unscaled else []
    diagnostics += [diagnostic("newer-builtins", newer)] if newer else []
    return Graph(
        nodes=tuple(node for number in sorted(entries) for node in _with_inputs(subgraphs[number])),
        functions=tuple(_function(function_name(n), own) for n, own in enumerate(subgraphs) if n not in entries),
        container="tflite",
        signatures=tuple(signatures),
        metadata={_text(own["name"]): _bytes_at(file, buffers, own["buffer"]) for own in model["metadata"]},
        schedules=tuple(own.schedule(function_name(n), is_entry=n in entries) for n, own in enumerate(subgraphs)),
        file=file.name,
        diagnostics=tuple(diagnostics),
    )


def _require_large_options(buffer: Buffer, subgraph: Record) -> None:
    """They come last in a model of over 2 GB. Nothing reads them, but a file that lacks them is cut off."""
    for operator in subgraph["operators"]:
        buffer.require(operator["large_custom_options_offset"], operator["large_custom_options_size"])


def _text(written: bytes | None) -> str:
    return (written or b"").decode(errors="backslashreplace")


def _code(record: Record) -> Code:
    """The first field for a builtin's number has only a byte, so larger ones are in another."""
    number = max(record["deprecated_builtin_code"], record["builtin_code"])
    name = label("BuiltinOperator", number)
    if name is None or name == "CUSTOM":
        return Code(_text(record["custom_code"]) or name if name else f"{_NEWER}{number}", record["version"], False)
    return Code(name, record["version"], is_builtin=True)


def _subgraph_names(records: Sequence[Record], codes: Sequence[Code]) -> list[str]:
    """None is the name of an op, as a node with that op would then call it."""
    names = UniqueNames()
    for taken in {*NOT_OPERATORS, *(code.op for code in codes)}:
        names.claim(taken)
    return [names.claim(_text(own["name"]) or (f"subgraph_{n}" if n else "main")) for n, own in enumerate(records)]


def _function_name(names: Sequence[str], number: int) -> str:
    if not 0 <= number < len(names):
        raise damaged(f"an operator runs subgraph {number:,} of {len(names):,}")
    return names[number]


def _with_inputs(subgraph: Subgraph) -> list[Node]:
    return [*subgraph.arguments, *subgraph.body]


def _function(name: str, subgraph: Subgraph) -> Function:
    inputs = (
        ArgSpec(own.name, subgraph.type_of(n).dtype) for own, n in zip(subgraph.arguments, subgraph.inputs, strict=True)
    )
    outputs = tuple(ArgSpec(f"result_{n}", subgraph.type_of(index).dtype) for n, index in enumerate(subgraph.outputs))
    return Function(
        spec=OpSpec(name, tuple(inputs), outputs, (), NO_ATTRS),
        nodes=tuple(subgraph.body),
        arguments=tuple(subgraph.arguments),
        returns={arg.name: source for arg, source in zip(outputs, subgraph.results, strict=True)},
        control_returns=subgraph.unread_operators,
        attrs=NO_ATTRS,
    )


def _signature(record: Record, subgraph: Subgraph) -> Signature:
    """Its tensors are in the subgraph's order, which is how the runtime numbers them."""
    inputs, outputs = (
        {own["tensor_index"]: _text(own["name"]) for own in record[side]} for side in ("inputs", "outputs")
    )
    return Signature(
        _text(record["signature_key"]),
        tuple(_described(subgraph, index, inputs.get(index)) for index in subgraph.inputs),
        tuple(_described(subgraph, index, outputs.get(index)) for index in subgraph.outputs),
        subgraph.unread_operators,
    )


def _implied_signature(key: str, subgraph: Subgraph) -> Signature:
    inputs, outputs = (
        tuple(_described(subgraph, n, None) for n in side) for side in (subgraph.inputs, subgraph.outputs)
    )
    return Signature(key, inputs, outputs, subgraph.unread_operators, is_implied=True)


def _described(subgraph: Subgraph, index: int, key: str | None) -> SignatureTensor:
    kind, source = subgraph.type_of(index), subgraph.source_of(index)
    return SignatureTensor(key or kind.name or source, source, kind.dtype.name, kind.shape.dims)


def _bytes_at(file: File, buffers: Sequence[Span], number: int) -> Tensor:
    start, length, _ = buffers[number] if number < len(buffers) else Span(0, 0)
    return Tensor("uint8", (length,), (Piece((0,), (length,), partial(file.numbers, start, "uint8", length), length),))
