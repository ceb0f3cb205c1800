"""Running a detector in a process of its own.

There it can crash, exit with status 0 or hang, and the gate still lives to name the image.
"""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Lock, RLock, Timer
from typing import IO, Any

import numpy as np

from ...detectors import DetectorError, guest
from ...detectors.guest.messages import Message, receive, send
from ...detectors.guest.project_code import Environment
from ...detectors.python import Python
from ..config import DetectorEntry
from .identity import Identity, hash_files, identify_built_in, identify_python
from .inference import Inference, checked
from .interpreter import find_interpreter
from .process import Process
from .unlisted import Accesses

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "ORT_INTRA_OP_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
)


class CrashedEarlier(DetectorError):
    """The process died on another thread's images, before it came to these."""


class IsolatedRunner:
    """After a crash, the next call starts a new process. With `raw`, coordinates stay as they come.

    Two threads may call `detect` at once. With `read_ahead`, one's images cross while the other's run.
    """

    def __init__(
        self,
        entry: DetectorEntry,
        folder: Path,
        threads: int | None,
        time_limit: float | None,
        *,
        raw: bool = False,
        read_ahead: bool = False,
        prints: IO[bytes] | None = None,
    ) -> None:
        self._entry, self._folder, self._threads, self._time_limit = entry, folder, threads, time_limit
        self._user = entry.settings if isinstance(entry.settings, Python) else None
        self._raw, self._read_ahead, self._prints = raw, read_ahead, prints
        self.batch = entry.settings.batch_size()
        self._sending, self._receiving = RLock(), Lock()
        self._process: Process | None = None
        self.unread_points = ""
        self._loaded_at = 0
        self._opened: deque[Accesses] = deque()

    def identity(self) -> Identity:
        if self._user is None:
            return identify_built_in(self._entry, self._folder)
        files = hash_files(self._user, self._folder)
        self.load()  # which modules it imports is part of what it is
        reply, _ = self._ask({"do": "describe", "packages": self._user.files is not None})
        return identify_python(self._entry, self._folder, files, Environment(**reply), self._loaded_at)

    def load(self) -> None:
        with self._sending:
            if self._process:
                return
            self._process, self._loaded_at = self._start(), time.time_ns()
            try:
                self._ask({"do": "load", "read_ahead": self._read_ahead, **self._setup()})
            except DetectorError:
                self.close()
                raise

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]:
        if self._user:
            images = [self._user.in_its_colours(image) for image in images]
        time_limit = self._time_limit and self._time_limit * len(images)
        reply, arrays = self._ask({"do": "detect"}, images, time_limit)
        self.unread_points = self.unread_points or reply["unread_points"]
        return [checked(rows, reply["seconds"] / len(images)) for rows in arrays]

    def take_accesses(self) -> Accesses:
        taken = []
        with suppress(IndexError):
            while True:
                taken.append(self._opened.popleft())
        return Accesses().joined(*taken)

    def interrupt(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _start(self) -> Process:
        environment = dict(os.environ)
        if self._threads:
            environment |= dict.fromkeys(THREAD_VARIABLES, str(self._threads))
        interpreter = find_interpreter(self._user, self._folder) if self._user else None
        if interpreter:  # as activating its environment would
            environment["PATH"] = os.pathsep.join([str(interpreter.parent), environment.get("PATH", "")])
        script = Path(guest.__file__).with_name("start.py")
        command = [str(interpreter or sys.executable), "-u", "-X", "faulthandler", str(script)]
        if self._user is None:
            command.append(f"{__package__}.built_in")
        try:
            return Process(command, environment, self._prints)
        except OSError as error:
            raise DetectorError(f"cannot start {command[0]}: {error.strerror}") from error

    def _setup(self) -> dict[str, Any]:
        if self._user is None:
            entry = self._entry
            return {
                "kind": entry.kind,
                "table": entry.table,
                "folder": str(self._folder),
                "threads": self._threads,
            }
        recipe = self._user.recipe()
        if self._raw:
            recipe = recipe._replace(layout=None)
        return {"recipe": recipe._asdict(), "path": None if self._user.python else _import_path()}

    def _ask(
        self, request: dict[str, Any], images: Sequence[np.ndarray] = (), time_limit: float | None = None
    ) -> Message:
        """Answers come in the order of the requests, so a thread queues for its own before the next sends."""
        with ExitStack() as turn:
            try:
                with self._sending:
                    self.load()
                    if (process := self._process) is None:
                        raise CrashedEarlier("crashed on an earlier image")
                    with suppress(OSError, ValueError):  # it has died, which reading its answer will show
                        send(process.input, request, images)
                    turn.enter_context(self._receiving)
                if process is not self._process:
                    raise CrashedEarlier("crashed on an earlier image")
                reply, arrays = self._receive(process, time_limit)
            except DetectorError:
                raise
            except BaseException:  # its answer would otherwise be taken for that to the next image
                self.interrupt()
                self.close()
                raise
        opened = Accesses(**{kind: frozenset(paths) for kind, paths in reply.pop("opened", {}).items()})
        if any(opened):
            self._opened.append(opened)
        if "error" in reply:
            raise DetectorError(reply["error"])
        return reply, arrays

    def _receive(self, process: Process, time_limit: float | None) -> Message:
        late = Event()

        def give_up() -> None:
            late.set()
            process.kill()

        timer = Timer(time_limit or 0, give_up)
        try:
            if time_limit:
                timer.start()
            return receive(process.output)
        except EOFError, OSError, ValueError:  # the last if its interpreter is not Python
            status = process.close()
            if process is self._process:
                self._process = None
            if late.is_set():
                raise DetectorError(f"hung: no answer within the time limit of {time_limit:g} s") from None
            raise DetectorError(f"crashed: its process died ({_describe_exit(status)})") from None
        finally:
            timer.cancel()


def _import_path() -> list[str]:
    """In our own interpreter a detector can import what we can, such as pytest's `pythonpath`.

    An editable install may add an entry that is no path, which has to stay as it is.
    """
    return [os.path.abspath(entry) if Path(entry).exists() else entry for entry in sys.path]


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"signal {-status}, {signal.strsignal(-status)}"
    return f"exit status {status}"
