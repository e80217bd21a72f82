"""The little of protobuf's wire format that is needed to step over weights without reading them."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from graphstat.formats.reading import MAX_DEPTH, TOO_DEEP, Refused, Unreadable
from graphstat.formats.tensorflow import schema

VARINT, FIXED64, LENGTH, FIXED32 = 0, 1, 2, 5
LARGE = 4096
"""A message of more bytes than this may hold weights."""


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def tag(number: int, wire_type: int) -> bytes:
    return varint(number << 3 | wire_type)


def delimited(number: int, content: bytes) -> bytes:
    """A field that holds a string or a message."""
    return tag(number, LENGTH) + varint(len(content)) + content


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it. IndexError if it doesn't end."""
    number = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        number |= (byte & 127) << shift
        if byte < 128:
            return number, position
    raise IndexError(position)


class Field(NamedTuple):
    """Where a field lies in a file."""

    number: int
    wire_type: int
    start: int
    value: int
    end: int


def fields(file: IO[bytes], start: int, end: int) -> Iterator[Field]:
    while start < end:
        file.seek(start)
        head = file.read(20)
        try:
            key, used = read_varint(head, 0)
            wire_type = key & 7
            if wire_type == LENGTH:
                size, used = read_varint(head, used)
            elif wire_type == VARINT:
                size = read_varint(head, used)[1] - used
            else:
                size = {FIXED64: 8, FIXED32: 4}[wire_type]
        except IndexError:
            raise _cut_off(start) from None
        except KeyError:
            raise Unreadable(f"is not a binary graph, or is damaged at byte {start:,}") from None
        if start + used + size > end:
            raise _cut_off(start)
        yield Field(key >> 3, wire_type, start, start + used, start + used + size)
        start += used + size


def _cut_off(start: int) -> Unreadable:
    return Unreadable(f"is cut off, or is not a binary graph: the field at byte {start:,} runs past the end")


def has_path(file: IO[bytes], start: int, end: int, path: tuple[int, ...]) -> bool:
    """Whether the first field of each number, each inside the one before, is there."""
    try:
        for number in path:
            *_, start, end = next(f for f in fields(file, start, end) if (f.number, f.wire_type) == (number, LENGTH))
    except (StopIteration, Unreadable):
        return False
    return True


def along(file: IO[bytes], outer: Field, path: tuple[int, ...]) -> list[Field]:
    """Every field that these numbers lead to, each inside the one before. Empty if something else is there."""
    found = [outer]
    try:
        for number in path:
            inner = [field for holder in found for field in fields(file, holder.value, holder.end)]
            found = [field for field in inner if (field.number, field.wire_type) == (number, LENGTH)]
    except Unreadable:
        return []
    return found


def content(file: IO[bytes], field: Field) -> bytes:
    file.seek(field.value)
    return file.read(field.end - field.value)


def without_weights(
    file: IO[bytes], start: int, end: int, message: schema.Descriptor, large: int = LARGE, depth: int = 0
) -> bytes:
    """The message in this stretch of the file, with a span in place of each large tensor's values."""
    if depth > MAX_DEPTH:
        raise Refused(TOO_DEEP)
    is_tensor = message.name == "TensorProto"
    parts = []
    for field in fields(file, start, end):
        if is_tensor and field.number > 2:  # all but the dtype and the shape
            continue
        known = message.fields_by_number.get(field.number) if field.end - field.value > large else None
        if known and known.message_type and field.wire_type == LENGTH:
            inner = without_weights(file, field.value, field.end, known.message_type, large, depth + 1)
            parts.append(delimited(field.number, inner))
        else:
            file.seek(field.start)
            parts.append(file.read(field.end - field.start))
    if is_tensor:
        parts += [tag(schema.SPAN_NUMBER, VARINT) + varint(number) for number in (start, end - start)]
    return b"".join(parts)
