"""The limits on input, and the ways in which a reader turns input down."""

MAX_DEPTH = 100  # protobuf's own limit on nesting
MAX_BINARY_BYTES = 2**31 - 1  # protobuf's own limit on a message
DEFAULT_MAX_BYTES = 8 * 2**30

TOO_DEEP = f"messages are nested more than {MAX_DEPTH} deep, which is past protobuf's limit"


class Unreadable(Exception):
    """Why the input can't be read, and at which byte of a text file. The loader adds the file and the line."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset


class Refused(Unreadable):
    """The input may well be a graph, so the loader doesn't ask what else it looks like."""
