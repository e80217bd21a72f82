"""The form in which checkpoints and event files store a checksum."""


def masked(crc: int) -> int:
    """A CRC-32C as it is stored: rotated and offset."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
