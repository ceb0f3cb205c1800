"""The program in which an `IsolatedRunner` runs its detector."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import IO

from ...detectors import detector_class
from ...detectors.user_code import run_project_code_from_source
from ..errors import USER_ERRORS
from .in_process import InProcessRunner
from .messages import receive, send


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """The detector keeps its prints, and neither it nor a process that it forks can use or hold the pipes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)

    def let_go() -> None:
        os.dup2(nowhere, requests.fileno())
        os.dup2(nowhere, replies.fileno())

    if sys.platform != "win32":
        os.register_at_fork(after_in_child=let_go)
    return requests, replies


def _serve() -> None:
    requests, replies = _private_pipes()
    setup, _ = receive(requests)
    folder = Path(setup["folder"])
    settings = detector_class(setup["kind"]).model_validate(setup["table"], context={"root": folder})
    runner = InProcessRunner(setup["kind"], settings, folder, setup["threads"])
    sys.path[:] = setup["path"]
    if setup["kind"] == "python":
        os.chdir(folder)
        run_project_code_from_source()
    while True:
        request, image = receive(requests)
        try:
            if request["do"] == "detect":
                inference = runner.detect(image)
                send(replies, {"seconds": inference.seconds}, inference.rows)
            elif request["do"] == "identity":
                send(replies, asdict(runner.identity()))
            else:
                runner.load()
                send(replies, {})
        except USER_ERRORS as error:
            send(replies, {"error": str(error)})


if __name__ == "__main__":
    try:
        _serve()
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        sys.exit()
