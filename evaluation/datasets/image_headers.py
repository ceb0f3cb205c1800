"""What Pillow does not tell of a PNG or AVIF file, or only after decoding it."""

import struct
from collections.abc import Iterator


def png_chunk(data: bytes, wanted: bytes) -> bytes | None:
    """Also one that follows the pixel data."""
    position = 8
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == wanted:
            return data[position + 8 : position + 8 + length]
        if kind == b"IEND":
            break
        position += length + 12  # with its length, kind and checksum
    return None


def avif_colours(data: bytes) -> tuple[int, int] | None:
    """The primaries and transfer function of the main image. A gain map in the same file has others."""
    meta = next((content for kind, content in _boxes(memoryview(data)) if kind == b"meta"), None)
    if meta is None:
        return None
    parts = dict(_boxes(meta[4:]))
    if b"pitm" not in parts or b"iprp" not in parts:
        return None
    tables = dict(_boxes(parts[b"iprp"]))
    properties = list(_boxes(tables[b"ipco"]))
    for number in _property_numbers(tables[b"ipma"], item=int.from_bytes(parts[b"pitm"][4:])):
        kind, content = properties[number - 1]
        if kind == b"colr" and content[:4] == b"nclx":
            return struct.unpack_from(">HH", content, 4)
    return None


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The kind and content of each, as in ISO's base media file format."""
    while len(data) >= 8:
        length, kind = struct.unpack_from(">I4s", data)
        start = 8
        if length == 0:
            length = len(data)
        elif length == 1:
            length, start = int.from_bytes(data[8:16]), 16
        yield kind, data[start:length]
        data = data[max(length, start) :]


def _property_numbers(table: memoryview, item: int) -> list[int]:
    """From 1. The table's version and flags set the width of its fields."""
    item_bytes = 2 if table[0] == 0 else 4
    number_bytes = 2 if table[3] & 1 else 1
    without_top_bit = 2 ** (8 * number_bytes - 1) - 1
    position = 8
    while position < len(table):
        start = position + item_bytes + 1
        end = start + table[start - 1] * number_bytes
        if int.from_bytes(table[position : start - 1]) == item:
            fields = [table[at : at + number_bytes] for at in range(start, end, number_bytes)]
            return [number for field in fields if (number := int.from_bytes(field) & without_top_bit)]
        position = end
    return []
