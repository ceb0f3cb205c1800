"""The process in which an `IsolatedEngine` runs its detector, and the messages between the two."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...detectors import DetectorError, detector_class
from ...detectors.user_code import run_project_code_from_source
from .engine import Engine


def send(pipe: IO[bytes], message: dict[str, Any], array: np.ndarray | None = None) -> None:
    """A line of JSON, then the array's bytes."""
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


def _serve() -> None:
    # The detector keeps its prints, and cannot read or write the pipes by accident.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    setup, _ = receive(requests)
    folder = Path(setup["folder"])
    settings = detector_class(setup["kind"]).model_validate(setup["table"], context={"root": folder})
    engine = Engine(setup["kind"], settings, folder, setup["threads"])
    sys.path[:] = setup["path"]
    if setup["kind"] == "python":
        os.chdir(folder)
        run_project_code_from_source()
    while True:
        request, image = receive(requests)
        try:
            if request["do"] == "detect":
                rows, seconds = engine.detect(image)
                send(replies, {"seconds": seconds}, rows)
            elif request["do"] == "identity":
                send(replies, asdict(engine.identity()))
            else:
                engine.load()
                send(replies, {})
        except DetectorError as error:
            send(replies, {"error": str(error)})


if __name__ == "__main__":
    try:
        _serve()
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        sys.exit()
