"""A process that takes its own children with it when it ends, and does not outlive this one."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from threading import Lock, Thread
from typing import IO

_SECONDS_TO_EXIT = 5
_KILL_GROUP_AT_END_OF_INPUT = ["/bin/sh", "-c", "read line; kill -s KILL 0"]


class Process:
    """On POSIX it runs in a process group of its own, which a waiting shell leads.

    However this process ends, even by SIGKILL, the shell's input closes, and it kills the group.
    """

    def __init__(self, command: list[str], environment: Mapping[str, str], prints: IO[bytes] | None) -> None:
        """Without `prints`, its standard error is ours."""
        self._leader: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            self._leader = subprocess.Popen(
                _KILL_GROUP_AT_END_OF_INPUT, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
            )
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=prints,
                env=environment,
                process_group=self._leader.pid if self._leader else None,
            )
        except OSError:
            if self._leader:
                self._leader.communicate()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout
        if sys.platform == "linux":  # an image crosses a larger pipe in fewer turns
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(self.input, fcntl.F_SETPIPE_SZ, 1 << 20)
        self._killing = Lock()
        self._watcher = Thread(target=self._kill_the_rest_at_its_end, daemon=True)
        self._watcher.start()

    def kill(self) -> None:
        with self._killing:
            self._process.kill()
            if self._leader and self._leader.stdin and self._leader.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._leader.pid, signal.SIGKILL)
                self._leader.stdin.close()
                self._leader.wait()

    def close(self) -> int:
        """End its input, give it a moment to exit, and return its status."""
        with suppress(OSError):
            self.input.close()
        try:
            self._watcher.join(_SECONDS_TO_EXIT)
        finally:
            self.kill()
            self.output.close()
        return self._process.wait()

    def _kill_the_rest_at_its_end(self) -> None:
        self._process.wait()
        self.kill()
