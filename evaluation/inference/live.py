"""A model as a source of detections, with nothing inferred twice."""

import random
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from filelock import Timeout

from ..config import Config
from ..config.custom_distortion import UserFunction
from ..datasets import Sample
from ..errors import USER_ERRORS, FacegateError
from ..files import fingerprint
from ..runners import Identity, Inference, Runner, open_runner
from ..runners.unlisted import UnlistedFiles
from .cache import Cache, CacheFile
from .calls import Calls, Position
from .images import DistortedImages, Shot
from .inputs import Inputs
from .jitter import first_difference
from .recheck import Cached, choose_rechecks

_SECONDS_AND_COLUMNS = struct.Struct("<fI")
_BLOCKS, _FEWEST_IN_A_BLOCK = 32, 8


class LevelDetections(NamedTuple):
    rows: list[np.ndarray]
    """Per image."""
    seconds_per_image: float
    damage: np.ndarray | None
    """Of a user's distortion, (images, 2); see `DistortedImages.damage`."""


class LiveSource:
    """`announce` is called before the model is loaded, and before each inference."""

    def __init__(
        self,
        config: Config,
        detector: str,
        images: DistortedImages,
        cache: Cache,
        runner: Runner,
        *,
        announce: Callable[[Position], None] = lambda position: None,
    ) -> None:
        self._config, self._detector, self._images, self._cache = config, detector, images, cache
        self._announce = announce
        self.runner = runner
        self.calls = Calls(detector, runner, images, announce)
        self._identity: Identity | FacegateError | None = None
        self._inputs: Inputs | None = None

    def identity(self) -> Identity:
        if self._identity is None:
            self._announce(Position(self._detector, "loading"))
            try:
                self._identity = self.runner.identity()
            except USER_ERRORS as error:  # every level will ask, and one attempt is enough
                self._identity = FacegateError(f"detector {self._detector}: {error}")
        if isinstance(self._identity, FacegateError):
            raise FacegateError(str(self._identity))
        return self._identity

    def forget_failure(self) -> None:
        if isinstance(self._identity, FacegateError):
            self._identity = None
            self.runner.close()

    def detections(self, distortion: str, level: float, samples: Sequence[Sample]) -> list[np.ndarray]:
        return self.at_level(distortion, level, samples).rows

    def at_level(self, distortion: str, level: float, samples: Sequence[Sample]) -> LevelDetections:
        identity = self.identity()
        if self._cache.lasting and identity.cacheable:
            if identity.clues and self._inputs is None:
                files = UnlistedFiles(self._config, identity.clues)
                self._inputs = Inputs(files, self.runner, self._cache.accesses(identity.key))
            self._recheck(identity.key)
        file = self._cache.file(identity.key, distortion, level, lasting=identity.cacheable)
        if self._config.distortion(distortion).is_identity(level):
            self._infer_clean_together(file, samples)
        with self._cache.lock(file.name):
            return self._through(file, distortion, level, samples)

    def infer(self, distortion: str, level: float, samples: Sequence[Sample]) -> list[Inference]:
        """Real calls of the detector, with its boxes and points mapped back to the labels' frame."""
        shots = [Shot(distortion, level, sample) for sample in samples]
        return [
            one
            for batch in batched(shots, self.runner.batch, strict=False)
            for one in self.calls.infer(batch)
        ]

    def _infer_clean_together(self, file: CacheFile, samples: Sequence[Sample]) -> None:
        """Other levels need the clean images too, so a worker takes the blocks that no other is on."""
        entries, blocks = _valid_entries(file, self._inputs), defaultdict(list)
        for sample in samples:
            if sample.digest not in entries:
                blocks[self._block_of[sample.digest]].append(sample)
        for waits in False, True:
            for number in list(blocks):
                with suppress(Timeout), self._cache.lock(f"{file.name}-{number}").acquire(blocking=waits):
                    self._through(file, "clean", 0, blocks.pop(number))

    @cached_property
    def _block_of(self) -> dict[str, int]:
        samples = self._images.dataset.samples
        size = max(len(samples) // _BLOCKS, self.runner.batch, _FEWEST_IN_A_BLOCK)
        return {sample.digest: place // size for place, sample in enumerate(samples)}

    def _through(
        self, file: CacheFile, distortion: str, level: float, samples: Sequence[Sample]
    ) -> LevelDetections:
        """Take what the file holds, and infer and add the rest."""
        keys, damage = [], []
        batch: dict[str, Shot] = {}
        made: list[np.ndarray] = []
        entries = _valid_entries(file, self._inputs)
        for sample in samples:
            key, image = self._key(distortion, level, sample)
            keys.append(key)
            if image is not None:
                damage.append(self._images.damage(sample, image))
            if key not in entries and key not in batch:
                batch[key] = Shot(distortion, level, sample)
                if image is not None:
                    made.append(image)
            if batch and (len(batch) == self.runner.batch or len(keys) == len(samples)):
                inferences = self.calls.infer(list(batch.values()), made)
                state = self._inputs.present_state() if self._inputs else ""
                for key, inference in zip(batch, inferences, strict=True):
                    entries[key] = _encode(inference)
                    file.add(f"{key}@{state}", entries[key])
                batch, made = {}, []
        inferences = [_decode(entries[key]) for key in keys]
        return LevelDetections(
            rows=[inference.rows for inference in inferences],
            seconds_per_image=sum(inference.seconds for inference in inferences) / max(len(samples), 1),
            damage=np.array(damage) if damage else None,
        )

    def _key(self, distortion: str, level: float, sample: Sample) -> tuple[str, np.ndarray | None]:
        """What a user's distortion depends on is unknown, so there the image is made, and is the key."""
        chosen = self._config.distortion(distortion)
        if isinstance(chosen.function, UserFunction):
            image = self._images.image(sample, distortion, level)
            return fingerprint(image.tobytes()) + sample.digest, image
        if chosen.uses_labels(level):
            return sample.digest + fingerprint(self._images.faces_for(sample, distortion).tobytes()), None
        return sample.digest, None

    def _recheck(self, owner: str) -> None:
        """Once a run, before any worker trusts the cache: redo some entries, and drop all if one differs."""
        done = self._cache.scratch / f"{owner}.rechecked"
        if done.exists():
            return
        seed = self._cache.scratch.name
        chosen = choose_rechecks(self._cached(owner, users=False), seed)
        chosen = chosen or choose_rechecks(self._cached(owner, users=True), seed)
        # The workers choose the same batches, and share the work by taking them in different orders.
        batches = list(batched(chosen, self.runner.batch, strict=False))
        random.Random().shuffle(batches)
        chosen, fresh = [], []
        for batch in batches:
            if done.exists():
                return
            chosen += batch
            fresh += self._infer_once(owner, [entry.shot for entry in batch])
        with self._cache.lock(done.name):
            if done.exists():
                return
            index = first_difference([entry.rows for entry in chosen], fresh)
            if index is not None:
                self._cache.drop(owner)
                self.calls.notes.append(
                    f"{self._detector} now gives other boxes on {chosen[index].shot.sample.name}, "
                    "so its cache was dropped. "
                    "It varies between calls, or depends on something other than its code and files."
                )
            done.touch()

    def _infer_once(self, owner: str, shots: Sequence[Shot]) -> list[np.ndarray]:
        """In this run, by whichever worker comes first."""
        name = fingerprint([[shot.distortion, shot.level, shot.sample.digest] for shot in shots])
        file = CacheFile(self._cache.scratch / owner / f"{name}.recheck")
        with self._cache.lock(file.name):
            entries = file.read()
            if len(entries) < len(shots):
                entries = {str(place): _encode(one) for place, one in enumerate(self.calls.infer(shots))}
                for key, entry in entries.items():
                    file.add(key, entry)
        return [_decode(entries[str(place)]).rows for place in range(len(shots))]

    def _cached(self, owner: str, *, users: bool) -> Iterator[Cached]:
        """The entries under the built-in distortions, or else under the user's own."""
        for name, distortion in self._config.distortions.items():
            if isinstance(distortion.function, UserFunction) != users:
                continue
            for level in distortion.levels:
                entries = _valid_entries(self._cache.file(owner, name, level), self._inputs)
                if not entries:
                    continue
                for sample in self._images.dataset.samples:
                    key, _ = self._key(name, level, sample)
                    if key in entries:
                        yield Cached(Shot(name, level, sample), _decode(entries[key]).rows)


@contextmanager
def live_source(config: Config, detector: str, images: DistortedImages) -> Iterator[LiveSource]:
    """For a few inferences outside a run. It leaves the cache alone."""
    with TemporaryDirectory() as scratch:
        cache = Cache(config, Path(scratch), lasting=False)
        with closing(open_runner(config, detector, threads=None)) as runner:
            yield LiveSource(config, detector, images, cache, runner)


def _valid_entries(file: CacheFile, inputs: Inputs | None) -> dict[str, bytes]:
    states, valid = inputs.valid_states() if inputs else {""}, {}
    for name, entry in file.read().items():
        key, _, state = name.partition("@")
        if state in states:
            valid[key] = entry
    return valid


def _encode(inference: Inference) -> bytes:
    return _SECONDS_AND_COLUMNS.pack(inference.seconds, inference.rows.shape[1]) + inference.rows.tobytes()


def _decode(entry: bytes) -> Inference:
    seconds, columns = _SECONDS_AND_COLUMNS.unpack_from(entry)
    return Inference(
        np.frombuffer(entry, "<f4", offset=_SECONDS_AND_COLUMNS.size).reshape(-1, columns), seconds
    )
