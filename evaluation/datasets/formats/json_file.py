"""JSON -> typed records. Keys that a record does not name take no memory."""

import codecs
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from ...errors import FacegateError
from ...files import read_bytes, read_text

MAX_DEPTH = 200

type Number = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
"""Finite, also where it is written as a string."""

type Identifier = int | float | str

_NOT_FINITE = re.compile(rb"(?<=[\s:,\[])(?:NaN|-?Infinity)(?=\s*[,\]}])")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class Record(msgspec.Struct, gc=False):
    """An object written by another tool."""


def identifier_text(identifier: Identifier) -> str:
    """Converters write the same id as 7, 7.0 and "7"."""
    if isinstance(identifier, str):
        return identifier
    return str(identifier).removesuffix(".0")


def read_json(path: Path, shape: Any, expected: str) -> Any:
    """The file as a value of the type `shape`. `expected` names the format in messages."""
    try:
        return parse_json(read_bytes(path).removeprefix(codecs.BOM_UTF8), shape, str(path), expected)
    except FacegateError:
        read_text(path)  # another encoding, or a merge conflict, is the better cause to name
        raise


def parse_json(data: bytes, shape: Any, where: str, expected: str) -> Any:
    if _depth(data) > MAX_DEPTH:
        raise FacegateError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels")
    # Python writes these words, which JSON lacks. They do no harm in a field that is not used.
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_FINITE.sub(b"null", data)
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise FacegateError(f"{where}: not {expected}: {_cause(error, '')}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        offset = re.search(r"\(byte (\d+)\)", str(error))
        if offset and b"\n" in data:
            line = data.count(b"\n", 0, int(offset[1])) + 1
            where = f"{where}, line {line}"
        raise FacegateError(f"{where}: not {expected}: {error}") from None


def parse_part(part: msgspec.Raw, decoder: msgspec.json.Decoder, path: Path, place: str) -> Any:
    """A value that `read_json` left undecoded, at a `place` such as annotations[3]."""
    try:
        return decoder.decode(part)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FacegateError(f"{path}, {_cause(error, place)}") from None


def convert_part(part: Any, shape: Any, where: str, place: str) -> Any:
    """As `parse_part`, for a value that has been decoded without a type."""
    try:
        return msgspec.convert(part, shape, strict=False)
    except msgspec.ValidationError as error:
        raise FacegateError(f"{where}.{_cause(error, place)}") from None


def _cause(error: Exception, place: str) -> str:
    cause, _, below = str(error).partition(" - at `$")
    place = (place + below.removesuffix("`")).removeprefix(".")
    return f"{place or 'the text'}: {cause}"


def _depth(data: bytes) -> int:
    """Of the brackets outside strings."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    codes = np.frombuffer(marks.replace(b'""', b""), np.uint8)
    in_string = np.logical_xor.accumulate(codes == ord('"'))
    steps = np.zeros(256, np.int8)
    steps[list(b"[{")] = 1
    steps[list(b"]}")] = -1
    return int(steps[codes[~in_string]].cumsum(dtype=np.int16).max(initial=0))
