"""Batches, for families whose code takes one image.

Each image has a thread, so all are prepared and decoded side by side. The threads meet at the network.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Lock

import numpy as np

from ..base import Detect, DetectBatch, Image

type Outputs = dict[str, np.ndarray]
"""Float32 arrays by name, in the file's order."""
type RunTogether = Callable[[Sequence[np.ndarray]], list[Outputs]]

_MEETING: ContextVar[_Meeting | None] = ContextVar("meeting", default=None)


def in_batches(detect: Detect, size: int) -> DetectBatch:
    pool = ThreadPoolExecutor(size)

    def attend(meeting: _Meeting, image: Image) -> np.ndarray:
        _MEETING.set(meeting)
        try:
            return detect(image)
        finally:
            meeting.leave()

    def detect_batch(images: Sequence[Image]) -> list[np.ndarray]:
        assert len(images) <= size
        meeting = _Meeting(len(images))
        futures = [pool.submit(attend, meeting, image) for image in images]
        return [future.result() for future in futures]

    return detect_batch


def run_with_others(run: RunTogether, planes: np.ndarray) -> Outputs:
    """With the inputs of the same shape that the other threads of a batch have, if this is one."""
    if meeting := _MEETING.get():
        return meeting.join(run, planes)
    [outputs] = run([planes])
    return outputs


class _Meeting:
    def __init__(self, threads: int) -> None:
        self._threads, self._lock = threads, Lock()
        self._waiting: list[tuple[RunTogether, np.ndarray, Future[Outputs]]] = []

    def join(self, run: RunTogether, planes: np.ndarray) -> Outputs:
        outputs: Future[Outputs] = Future()
        with self._lock:
            self._waiting.append((run, planes, outputs))
            self._run_if_all_wait()
        return outputs.result()

    def leave(self) -> None:
        with self._lock:
            self._threads -= 1
            self._run_if_all_wait()

    def _run_if_all_wait(self) -> None:
        if len(self._waiting) < self._threads:
            return
        alike = defaultdict(list)
        for run, planes, future in self._waiting:
            alike[run, planes.shape].append((planes, future))
        self._waiting = []
        for (run, _), group in alike.items():
            inputs, futures = zip(*group, strict=True)
            try:
                results = run(inputs)
            except Exception as error:  # each thread raises it
                for future in futures:
                    future.set_exception(error)
            else:
                for future, outputs in zip(futures, results, strict=True):
                    future.set_result(outputs)
