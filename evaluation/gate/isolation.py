"""Running a detector in a process of its own.

There it can crash, exit with status 0 or hang, and the gate still lives to name the image.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import Any

import numpy as np

from ...detectors import DetectorError
from ..config import DetectorEntry
from .child import receive, send
from .identity import Identity

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "ORT_INTRA_OP_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
)
_SECONDS_TO_EXIT = 5


class IsolatedEngine:
    """Has the methods of `Engine`. After a crash, the next call starts a new process."""

    def __init__(
        self, entry: DetectorEntry, folder: Path, threads: int | None, time_limit: float | None
    ) -> None:
        self._setup = {"kind": entry.kind, "table": entry.table, "folder": str(folder), "threads": threads}
        self._time_limit = time_limit
        self._process: subprocess.Popen[bytes] | None = None
        self._loaded = False

    def identity(self) -> Identity:
        return Identity(**self._ask("identity")[0])

    def load(self) -> None:
        if not self._loaded:
            self._ask("load")
            self._loaded = True

    def detect(self, image: np.ndarray) -> tuple[np.ndarray, float]:
        self.load()
        reply, rows = self._ask("detect", image, self._time_limit)
        return rows, reply["seconds"]

    def close(self) -> None:
        process, self._process, self._loaded = self._process, None, False
        if process:
            with suppress(subprocess.TimeoutExpired, OSError):
                process.communicate(timeout=_SECONDS_TO_EXIT)
            process.kill()
            process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        threads = self._setup["threads"]
        process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | (dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}),
        )
        assert process.stdin
        if sys.platform == "linux":  # an image crosses a larger pipe in fewer turns
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        send(process.stdin, self._setup | {"path": [os.path.abspath(entry) for entry in sys.path]})
        return process

    def _ask(
        self, request: str, image: np.ndarray | None = None, seconds: float | None = None
    ) -> tuple[dict[str, Any], np.ndarray]:
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        late: list[None] = []
        timer = Timer(seconds, lambda: (late.append(None), process.kill())) if seconds else None
        try:
            if timer:
                timer.start()
            send(process.stdin, {"do": request}, image)
            reply, array = receive(process.stdout)
        except (EOFError, OSError):
            self.close()
            if late:
                raise DetectorError(f"hung: no answer within the time limit of {seconds:g} s") from None
            status = process.returncode
            cause = (
                f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
            )
            raise DetectorError(f"crashed: its process died ({cause})") from None
        except BaseException:  # its answer would otherwise be taken for that to the next image
            process.kill()
            self.close()
            raise
        finally:
            if timer:
                timer.cancel()
        if "error" in reply:
            raise DetectorError(reply["error"])
        return reply, array
