"""One pytest process's worker for one config, and the helpers that keep a shared model busy."""

import sys
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from ..config import Case
from ..gate.execution import Coordinator, Team, Worker, WorkerOptions, work_for_helpers
from ..gate.measure import Scoring
from ..inference import DistortedImages
from ..runners import Models
from ..runners.remote import RemoteModels
from .selection import Suite


class Crew:
    """The helpers take the levels of any selected test, while this process is in the gate's tests."""

    def __init__(self, pytest_config: pytest.Config, suite: Suite, coordinator: Coordinator) -> None:
        assert suite.config
        xdist: dict[str, Any] = getattr(pytest_config, "workerinput", {})
        self._config, self._coordinator, self._resources = suite.config, coordinator, ExitStack()
        self._images = DistortedImages(suite.config) if xdist else coordinator.images
        self._printed: deque[str] = deque()
        option, shared = pytest_config.option, coordinator.shared_scratch()
        models = self._resources.enter_context(closing(self._other_models())) if xdist else coordinator.models
        self._options = WorkerOptions(
            name=xdist.get("workerid", "main"),
            scratch=Path(shared or self._resources.enter_context(TemporaryDirectory(prefix="facegate-"))),
            cache=not option.facegate_no_cache,
            open_runner=partial(models.open, threads=1 if xdist else None),
            prove=not shared or bool(option.facegate_shard),
            scoring=Scoring(),
        )
        self._worker = self._resources.enter_context(closing(self._new_worker(self._options.name)))
        workers = xdist.get("workercount", 1) if shared else 1
        self._work_for_helpers = work_for_helpers(suite.config, suite.needed, workers)
        self._helpers: Team | None = None

    def complete(self, cases: Sequence[Case]) -> None:
        if self._helpers is None:
            work = enumerate(self._work_for_helpers)
            self._helpers = Team([(self._new_worker(f"{self._options.name}/{at}"), own) for at, own in work])
        try:
            self._worker.complete(cases)
        except BaseException:
            self._stop_helpers(at_once=True)
            raise
        finally:  # helpers also work between two tests, when pytest captures nothing
            while self._printed:
                print(self._printed.popleft(), end="", file=sys.stderr)

    def forget_failures(self) -> None:
        self._stop_helpers()
        self._worker.forget_failures()

    def rest(self) -> None:
        """Give up the models."""
        self._stop_helpers()
        self._worker.unload()

    def close(self) -> None:
        with self._resources:
            self._stop_helpers(at_once=True)

    def _stop_helpers(self, *, at_once: bool = False) -> None:
        helpers, self._helpers = self._helpers, None
        if helpers:
            if at_once:
                helpers.interrupt()
            helpers.finish()

    def _new_worker(self, name: str) -> Worker:
        return Worker(self._config, self._images, self._coordinator, self._options._replace(name=name))

    def _other_models(self) -> Models | RemoteModels:
        """A worker that may be on another machine than the controller has copies of its own."""
        address = self._coordinator.model_server()
        if address is None:
            return Models(self._config)
        return RemoteModels(self._config, address, self._printed.append)
