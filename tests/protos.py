"""Makes test input with the protobuf library alone, which the loader's results are compared with."""

import struct

from google.protobuf import text_format

from graphstat.formats.tensorflow import schema


def parsed(text, name="GraphDef"):
    return text_format.Parse(text, schema.message_class(name)())


def binary(text, name="GraphDef"):
    return parsed(text, name).SerializeToString()


def printed(text, name="GraphDef", **options):
    return text_format.MessageToString(parsed(text, name), **options)


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15) + (crc << 17) + 0xA282EAD8) % 2**32)


def event(field_number, payload):
    assert len(payload) < 2**14
    data = b"\x09" + bytes(8) + bytes([field_number << 3 | 2, len(payload) & 127 | 128, len(payload) >> 7]) + payload
    length = struct.pack("<Q", len(data))
    return length + masked_crc(length) + data + masked_crc(data)
