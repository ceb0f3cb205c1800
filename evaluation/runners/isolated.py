"""Running a detector in a process of its own.

There it can crash, exit with status 0 or hang, and the gate still lives to name the image.
"""

import os
import signal
import sys
from pathlib import Path
from threading import Event, Timer
from typing import Any

import numpy as np

from ...detectors import DetectorError
from ..config import DetectorEntry
from .identity import Identity
from .in_process import Inference
from .messages import receive, send
from .process import Process

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "ORT_INTRA_OP_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
)


class IsolatedRunner:
    """After a crash, the next call starts a new process."""

    def __init__(
        self, entry: DetectorEntry, folder: Path, threads: int | None, time_limit: float | None
    ) -> None:
        self._entry, self._folder, self._threads, self._time_limit = entry, folder, threads, time_limit
        self._process: Process | None = None
        self._loaded = False

    def identity(self) -> Identity:
        reply, _ = self._ask("identity")
        return Identity(**reply)

    def load(self) -> None:
        if not self._loaded:
            self._ask("load")
            self._loaded = True

    def detect(self, image: np.ndarray) -> Inference:
        self.load()
        reply, rows = self._ask("detect", image, self._time_limit)
        return Inference(rows, reply["seconds"])

    def interrupt(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process, self._loaded = self._process, None, False
        if process:
            process.close()

    def _start(self) -> Process:
        environment = dict(os.environ)
        if self._threads:
            environment |= dict.fromkeys(THREAD_VARIABLES, str(self._threads))
        command = [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", f"{__package__}.child"]
        process = Process(command, environment)
        setup = {
            "kind": self._entry.kind,
            "table": self._entry.table,
            "folder": str(self._folder),
            "threads": self._threads,
            "path": [os.path.abspath(entry) for entry in sys.path],
        }
        send(process.input, setup)
        return process

    def _ask(
        self, request: str, image: np.ndarray | None = None, time_limit: float | None = None
    ) -> tuple[dict[str, Any], np.ndarray]:
        process = self._process = self._process or self._start()
        late = Event()

        def give_up() -> None:
            late.set()
            process.kill()

        timer = Timer(time_limit or 0, give_up)
        try:
            if time_limit:
                timer.start()
            send(process.input, {"do": request}, image)
            reply, array = receive(process.output)
        except (EOFError, OSError):
            status = process.close()
            self.close()
            if late.is_set():
                raise DetectorError(f"hung: no answer within the time limit of {time_limit:g} s") from None
            raise DetectorError(f"crashed: its process died ({_describe_exit(status)})") from None
        except BaseException:  # its answer would otherwise be taken for that to the next image
            process.kill()
            self.close()
            raise
        finally:
            timer.cancel()
        if "error" in reply:
            raise DetectorError(reply["error"])
        return reply, array


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"signal {-status}, {signal.strsignal(-status)}"
    return f"exit status {status}"
