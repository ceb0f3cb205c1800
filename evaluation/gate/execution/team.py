"""Workers on threads. Threads are enough: OpenCV and onnxruntime release the GIL, and so does waiting."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from ...config import Case, Config
from ..rule.sampling import FEWEST_IMAGES
from .worker import Worker

_BATCHES_AHEAD = 4
"""One runs, one has been sent, one waits, and one is being distorted."""
_FEWEST_THREADS = 6
_MOST_HELPERS = 15


class Team:
    """Each worker starts on its cases at once."""

    def __init__(self, work: Sequence[tuple[Worker, Sequence[Case]]]) -> None:
        self._workers = [worker for worker, _ in work]
        self._pool = ThreadPoolExecutor(max(len(work), 1))
        self._futures = [self._pool.submit(_work, worker, cases) for worker, cases in work]

    def join(self) -> None:
        with self._pool:
            try:
                for future in wait(self._futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            except BaseException:
                self.interrupt()
                raise

    def finish(self) -> None:
        """Once each has done the task that it is on."""
        for worker in self._workers:
            worker.retire()
        self.join()

    def interrupt(self) -> None:
        """Until all have stopped: one that was distorting its images may yet call a model that hangs."""
        while running := [
            one for one, job in zip(self._workers, self._futures, strict=True) if not job.done()
        ]:
            for worker in running:
                worker.interrupt()
            wait(self._futures, timeout=0.1)


def work_for_helpers(config: Config, cases: Iterable[Case], workers: int) -> list[list[Case]]:
    """For each helper of one of so many workers, its cases.

    A worker waits while a shared model runs, and its helpers meanwhile distort and score other levels.
    Each begins at another curve, so that cheap distortions make up for dear ones.
    """
    by_detector = defaultdict(list)
    for case in cases:
        if not case.curve.addon and _has_only_shared_models(config, case):
            by_detector[case.curve.detector].append(case)
    if not by_detector:
        return []
    models = [config.detectors[name].settings for name in by_detector]
    images = _BATCHES_AHEAD * max((model.shared_copies() or 0) * model.batch_size() for model in models)
    threads = max(math.ceil(images / FEWEST_IMAGES) + 1, 2 * workers, _FEWEST_THREADS)
    helpers = min(math.ceil(threads / workers) - 1, _MOST_HELPERS)

    def from_share(share: float) -> list[Case]:
        cuts = [(own, int(share * len(own))) for own in by_detector.values()]
        return [case for own, cut in cuts for case in own[cut:] + own[:cut]]

    return [from_share((number + 1) / (helpers + 1)) for number in range(helpers)]


def _has_only_shared_models(config: Config, case: Case) -> bool:
    """A helper must load no copy of its own."""
    names = config.detectors if config.side_by_side else [case.curve.detector, config.reference]
    return all(config.detectors[name].settings.shared_copies() for name in names if name)


def _work(worker: Worker, cases: Sequence[Case]) -> None:
    worker.complete(cases)
    worker.unload()
