"""Message classes for protos/, in a private pool so that graphstat can share a process with TensorFlow."""

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# The classes are made at run time, so no stubs describe them.
Message: TypeAlias = Any
Descriptor: TypeAlias = Any

SPAN_FIELD = "graphstat_span"
"""Added to TensorProto: the offset and size of each stretch of values that was left in the file."""
SPAN_NUMBER = 2047
RUN_FIELD = "graphstat_run"
"""Added to NodeDef with `raw_attrs`: which run of nodes this one stands for."""
RUN_NUMBER = 2047


@cache
def _pool(raw_attrs: bool) -> Any:
    pool: Any = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(Path(__file__).with_name("schema.desc").read_bytes()).file:
        for message in file.message_type:
            if message.name == "TensorProto":
                message.field.add(name=SPAN_FIELD, number=SPAN_NUMBER, type="TYPE_UINT64", label="LABEL_REPEATED")
            elif message.name == "NodeDef" and raw_attrs:
                (attr,) = (field for field in message.field if field.name == "attr")
                attr.type = attr.TYPE_BYTES
                attr.ClearField("type_name")
                del message.nested_type[:]
                message.field.add(name=RUN_FIELD, number=RUN_NUMBER, type="TYPE_UINT64", label="LABEL_OPTIONAL")
        pool.Add(file)
    return pool


@cache
def message_class(name: str, *, raw_attrs: bool = False) -> Message:
    """With `raw_attrs`, a node's attrs stay serialized, so that each distinct one need be decoded only once."""
    return message_factory.GetMessageClass(_pool(raw_attrs).FindMessageTypeByName(f"graphstat.{name}"))


def descriptor(name: str) -> Descriptor:
    return _pool(False).FindMessageTypeByName(f"graphstat.{name}")


def is_repeated(field: Descriptor) -> bool:
    # protobuf 7 has only the first spelling, and those before 6.32 only the second.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)
