"""A worker's part in a run: it takes tasks from the coordinator, and keeps the models that they need."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from ...baselines import StoredFiles
from ...config import Case, Config, Curve
from ...errors import USER_ERRORS, FacegateError
from ...inference import Cache, DistortedImages, LiveSource, Position
from ...runners import Runner
from ..measure import Measurement, Measurer, RecordedReferences, Scoring, Task
from ..rule import LAST_STAGE
from .store import Claim

_SECONDS_BETWEEN_CLAIMS = 0.02


class Link(Protocol):
    """What a worker needs of the `Coordinator`, which may be on another machine."""

    def claim(self, worker: str, cases: list[Case]) -> Claim: ...

    def add(self, measurement: Measurement) -> None: ...

    def announce(self, worker: str, position: Position) -> None: ...

    def abandon(self, worker: str, cause: str) -> str: ...

    def baseline_files(self, curve: Curve) -> StoredFiles | None: ...


class WorkerOptions(NamedTuple):
    name: str
    """That of a helper is its worker's, a slash and a number."""
    scratch: Path
    cache: bool
    open_runner: Callable[[str], Runner]
    prove: bool
    """Whether it runs every probe, because other machines take part."""
    scoring: Scoring


class Worker:
    """It keeps one model loaded at a time, beside a live reference if there is one.

    Models that run side by side take turns too often for that, and all stay loaded.
    """

    def __init__(self, config: Config, images: DistortedImages, link: Link, options: WorkerOptions) -> None:
        self._config, self._images, self._link, self._options = config, images, link, options
        self._cache = Cache(config, options.scratch, lasting=options.cache)
        self._sources: dict[str, LiveSource] = {}
        self._interrupted = self._retired = False
        references = RecordedReferences(config, link.baseline_files)
        self._measurer = Measurer(
            config, images, self._cache, self._source, references, options.scoring, prove=options.prove
        )

    def complete(self, cases: Sequence[Case]) -> None:
        """Do those of the cases' tasks that no worker has taken, and wait for the others."""
        try:
            while not self._retired:
                claim = self._link.claim(self._options.name, list(cases))
                if claim.task:
                    self._link.add(self._do(claim.task))
                elif claim.waiting:
                    time.sleep(_SECONDS_BETWEEN_CLAIMS)
                else:
                    return
        except BaseException as error:  # other workers may be waiting for its level
            with suppress(OSError):
                self._link.abandon(self._options.name, f"its test was stopped by {error!r}")
            raise

    def forget_failures(self) -> None:
        for source in self._sources.values():
            source.forget_failure()

    def retire(self) -> None:
        """From another thread: take no further task."""
        self._retired = True

    def interrupt(self) -> None:
        """From another thread: stop as soon as can be."""
        self._interrupted = self._retired = True
        for source in list(self._sources.values()):
            source.runner.interrupt()

    def unload(self, *kept: str | None) -> None:
        for name, source in self._sources.items():
            if name not in kept:
                source.runner.close()

    def close(self) -> None:
        self.unload()
        self._cache.prune()

    def _do(self, task: Task) -> Measurement:
        if not self._config.side_by_side:
            self.unload(task.case.curve.detector, self._config.reference)
        try:
            with self._images.keeping() if self._config.reference else nullcontext():
                measurement = self._measurer.measure(task)
        except (*USER_ERRORS, OSError) as error:
            measurement = Measurement(case=task.case, stage=LAST_STAGE, error=str(error))
        inferences, notes = 0, measurement.notes
        for calls in (source.calls for source in self._sources.values()):
            inferences, notes = inferences + calls.inferences, notes + calls.notes
            calls.inferences, calls.notes = 0, []
        return measurement.model_copy(update={"inferences": inferences, "notes": notes})

    def _source(self, detector: str) -> LiveSource:
        if detector not in self._sources:
            self._sources[detector] = LiveSource(
                self._config,
                detector,
                self._images,
                self._cache,
                self._options.open_runner(detector),
                announce=self._announce,
            )
        return self._sources[detector]

    def _announce(self, position: Position) -> None:
        if self._interrupted:
            raise FacegateError("the run was interrupted")
        self._link.announce(self._options.name, position)
