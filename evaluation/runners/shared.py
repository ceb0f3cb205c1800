"""A few loaded copies of a model, which all the workers of a machine feed."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition, Lock, Thread
from typing import NamedTuple

import numpy as np

from ...detectors import DetectorError
from ..errors import USER_ERRORS
from .identity import Identity
from .inference import BatchError, Inference
from .isolated import CrashedEarlier, IsolatedRunner
from .unlisted import Accesses

_FEEDERS_PER_COPY = 2
"""One waits for an answer, while the other sends the next batch."""


@dataclass(eq=False)
class _Request:
    images: Sequence[np.ndarray]
    inferences: dict[int, Inference] = field(default_factory=dict)
    outcome: Future[list[Inference]] = field(default_factory=Future)


class _Item(NamedTuple):
    request: _Request
    place: int


class SharedModel:
    """It is loaded while any worker holds it. A copy after the first loads when it is first needed."""

    def __init__(self, copies: Sequence[IsolatedRunner], batch: int) -> None:
        self._copies, self.batch = copies, batch
        self._queue: deque[_Item] = deque()
        self._under_way: dict[IsolatedRunner, list[list[_Item]]] = {copy: [] for copy in copies}
        self._changed, self._loading = Condition(), Lock()
        self._holders: set[object] = set()
        self._identity: Identity | None = None
        self._failure = ""
        self._closed = False
        self.accesses_at_load = Accesses()
        self.accesses: list[Accesses] = []
        """The later ones. Every worker is told of all, since a batch has several workers' images."""
        for copy in copies:
            for _ in range(_FEEDERS_PER_COPY):
                Thread(target=self._feed, args=[copy], daemon=True).start()

    @property
    def unread_points(self) -> str:
        return max(copy.unread_points for copy in self._copies)

    def identity(self, holder: object) -> Identity:
        with self._holding(holder) as copy:
            if self._identity is None:
                self._identity, self.accesses_at_load = copy.identity(), copy.take_accesses()
            return self._identity

    def load(self, holder: object) -> None:
        with self._holding(holder) as copy:
            copy.load()

    def release(self, holder: object) -> None:
        with self._loading:
            if holder in self._holders:
                self._holders.remove(holder)
                self._failure = ""
                if not self._holders:
                    self.unload()

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]:
        request = _Request(images)
        with self._changed:
            if self._closed:
                raise DetectorError("the run was interrupted")
            self._queue.extend(_Item(request, place) for place in range(len(images)))
            self._changed.notify_all()
        return request.outcome.result()

    def interrupt(self) -> None:
        """Every request that is under way fails."""
        with self._changed:
            batches = [batch for batches in self._under_way.values() for batch in batches]
            for items in self._queue, *batches:
                self._fail(items, DetectorError("the run was interrupted"))
        for copy in self._copies:
            copy.interrupt()

    def unload(self) -> None:
        for copy in self._copies:
            copy.close()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            is_in_use = bool(self._queue) or any(self._under_way.values())
        if is_in_use:
            self.interrupt()
        self.unload()

    @contextmanager
    def _holding(self, holder: object) -> Iterator[IsolatedRunner]:
        """A model that fails to load is not tried again for each worker."""
        with self._loading:
            self._holders.add(holder)
            if self._failure:
                raise DetectorError(self._failure)
            try:
                yield self._copies[0]
            except USER_ERRORS as error:
                self._failure = str(error)
                raise

    def _feed(self, copy: IsolatedRunner) -> None:
        while (batch := self._next_batch(copy)) is not None:
            try:
                self._run(copy, batch)
            except Exception as error:  # its workers raise it, and would otherwise wait for ever
                self._fail(batch, error)
            with self._changed:
                self._under_way[copy].remove(batch)
                self._changed.notify_all()

    def _next_batch(self, copy: IsolatedRunner) -> list[_Item] | None:
        """A batch that is not full goes only to a copy that would otherwise be idle."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or len(self._queue) >= (self.batch if self._under_way[copy] else 1)
            )
            if self._closed:
                return None
            batch = [self._queue.popleft() for _ in range(min(self.batch, len(self._queue)))]
            self._under_way[copy].append(batch)
            return batch

    def _run(self, copy: IsolatedRunner, batch: Sequence[_Item]) -> None:
        try:
            self._deliver(self._infer(copy, batch))
        except DetectorError as error:
            if len(batch) == 1:
                self._fail(batch, BatchError(str(error), batch[0].place))
            else:
                self._find_fault(copy, batch, error)

    def _find_fault(self, copy: IsolatedRunner, batch: Sequence[_Item], error: DetectorError) -> None:
        """One by one. If no image fails by itself, the batch is at fault, and its error stands."""
        inferences = []
        for item in batch:
            try:
                inferences += self._infer(copy, [item])
            except DetectorError as own:
                self._fail([item], BatchError(str(own), item.place))
        if any(item.request.outcome.done() for item in batch):  # one has failed, here or in an earlier batch
            self._deliver(inferences)
        else:
            self._fail(batch, error)

    def _infer(self, copy: IsolatedRunner, items: Sequence[_Item]) -> list[tuple[_Item, Inference]]:
        while items := [item for item in items if not item.request.outcome.done()]:
            try:
                inferences = copy.detect([request.images[place] for request, place in items])
            except CrashedEarlier:
                continue
            with self._changed:
                if any(accesses := copy.take_accesses()):
                    self.accesses.append(accesses)
            return list(zip(items, inferences, strict=True))
        return []

    def _deliver(self, inferences: Sequence[tuple[_Item, Inference]]) -> None:
        with self._changed:
            for (request, place), inference in inferences:
                request.inferences[place] = inference
                if len(request.inferences) == len(request.images) and not request.outcome.done():
                    request.outcome.set_result([request.inferences[at] for at in range(len(request.images))])

    def _fail(self, items: Sequence[_Item], error: Exception) -> None:
        with self._changed:
            for request, _ in items:
                if not request.outcome.done():
                    request.outcome.set_exception(error)


class SharedRunner:
    """One worker's hold on a shared model."""

    def __init__(self, model: SharedModel) -> None:
        self._model, self.batch = model, model.batch
        self._holds = False
        self._accesses_taken: int | None = None

    @property
    def unread_points(self) -> str:
        return self._model.unread_points

    def identity(self) -> Identity:
        return self._model.identity(self)

    def load(self) -> None:
        if not self._holds:
            self._model.load(self)
            self._holds = True

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]:
        self.load()
        try:
            return self._model.detect(images)
        except DetectorError:
            raise
        except BaseException:  # its test was stopped, perhaps because the model hangs
            self.interrupt()
            raise

    def take_accesses(self) -> Accesses:
        if self._accesses_taken is None:
            self._accesses_taken = 0
            return self._model.accesses_at_load
        new = self._model.accesses[self._accesses_taken :]
        self._accesses_taken += len(new)
        return Accesses().joined(*new)

    def interrupt(self) -> None:
        self._model.interrupt()

    def close(self) -> None:
        self._holds = False
        self._model.release(self)
