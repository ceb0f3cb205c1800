"""What crosses the pipes to and from a detector's process: a line of JSON, then the bytes of its arrays."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

Message = tuple[dict[str, Any], list[np.ndarray]]


def send(pipe: IO[bytes], message: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> None:
    forms = [(array.shape, array.dtype.str) for array in arrays]
    pipe.write(json.dumps({**message, "arrays": forms}).encode() + b"\n")
    for array in arrays:
        if array.size:
            pipe.write(np.ascontiguousarray(array).data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message:
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    message = json.loads(line)
    arrays = [np.empty(shape, dtype) for shape, dtype in message.pop("arrays")]
    for array in arrays:
        if array.size and pipe.readinto(array.data) != array.nbytes:  # pyright: ignore[reportAttributeAccessIssue]
            raise EOFError
    return message, arrays


def receive_all(pipe: IO[bytes]) -> Iterator[Message]:
    try:
        while True:
            yield receive(pipe)
    except EOFError:
        return
