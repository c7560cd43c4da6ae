"""Quake's files, as small as its engines take them."""

import struct
from collections.abc import Mapping

Files = dict[str, bytes]

PAK_ENTRY = struct.Struct("<56s2i")


def pak(files: Mapping[str, bytes]) -> bytes:
    """Returns an archive in which equal files share their bytes."""
    body, directory, offsets = bytearray(), bytearray(), dict[bytes, int]()
    for name, data in files.items():
        assert len(name) < 56, name
        if data not in offsets:
            offsets[data] = 12 + len(body)
            body += data
        directory += PAK_ENTRY.pack(name.encode(), offsets[data], len(data))
    return b"PACK" + struct.pack("<2i", 12 + len(body), len(directory)) + body + directory


def unpak(data: bytes) -> Files:
    (start,) = struct.unpack_from("<i", data, 4)
    entries = PAK_ENTRY.iter_unpack(data[start:])
    return {name.rstrip(b"\0").decode(): data[offset : offset + size] for name, offset, size in entries}


def model(version: int = 6) -> bytes:
    """Returns one triangle with one skin and one frame."""
    header = struct.pack("<4si10f8if", b"IDPO", version, 1, 1, 1, 0, 0, 0, 16, 0, 0, 0, 1, 8, 8, 3, 1, 1, 0, 0, 1)
    skin = struct.pack("<i", 0) + bytes(8 * 8)
    mesh = struct.pack("<9i4i", 0, 0, 0, 0, 7, 0, 0, 0, 7, 1, 0, 1, 2)
    frame = struct.pack("<i8B16s12B", 0, 0, 0, 0, 0, 8, 8, 8, 0, b"still", 0, 0, 0, 0, 8, 0, 8, 0, 0, 8, 8, 0)
    return header + skin + mesh + frame


def sprite() -> bytes:
    return struct.pack("<4s2if3ifi5i", b"IDSP", 1, 2, 4, 4, 4, 1, 0, 0, 0, -2, 2, 4, 4) + bytes(4 * 4)


def sound() -> bytes:
    samples = bytes([128] * 128)
    layout = struct.pack("<4sI2H2I2H", b"fmt ", 16, 1, 1, 11025, 11025, 1, 8)
    chunks = b"WAVE" + layout + struct.pack("<4sI", b"data", len(samples)) + samples
    return struct.pack("<4sI", b"RIFF", len(chunks)) + chunks


def with_entities(level: bytes, entities: str) -> bytes:
    """Returns a map with another entity list."""
    lump = entities.encode() + b"\0"
    return level[:4] + struct.pack("<2i", len(level), len(lump)) + level[12:] + lump
