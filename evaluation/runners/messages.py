"""What crosses the pipes to and from a detector's process: a line of JSON, then an array's bytes."""

import json
from typing import IO, Any

import numpy as np


def send(pipe: IO[bytes], message: dict[str, Any], array: np.ndarray | None = None) -> None:
    if array is not None:
        message = message | {"shape": array.shape, "dtype": array.dtype.str}
    pipe.write(json.dumps(message).encode() + b"\n")
    if array is not None and array.size:
        pipe.write(np.ascontiguousarray(array).data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], np.ndarray]:
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    message = json.loads(line)
    array = np.empty(message.get("shape", 0), message.get("dtype"))
    if array.size and pipe.readinto(array.data) != array.nbytes:  # pyright: ignore[reportAttributeAccessIssue]
        raise EOFError
    return message, array
