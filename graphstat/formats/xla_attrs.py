"""The messages that XLA's ops keep in string attrs."""

from google.protobuf.message import DecodeError

from graphstat.formats import schema


def parsed(message_name: str, data: bytes) -> schema.Message:
    """Raises ValueError if it is no such message."""
    try:
        return schema.message_class(message_name).FromString(data)
    except DecodeError:
        raise ValueError(f"not a {message_name}") from None
