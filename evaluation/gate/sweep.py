"""Distorted images -> detections, with nothing inferred twice."""

import random
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock

from ...detectors import DetectorError
from ...detectors.assets import cache_folder
from ..config import Config
from ..custom_distortion import UserFunction
from ..datasets import Sample
from ..errors import FacegateError
from ..files import fingerprint
from .cache import Shelf, drop, prune
from .cases import Case, Curve
from .engine import Engine
from .identity import Identity, own_code, pixel_libraries
from .isolation import IsolatedEngine
from .rows import on_grid
from .scenes import Scenes

MOST_RECHECKS = 8
_SECONDS = struct.Struct("<f")

Progress = Callable[[str, int, int], None]
"""Called before each inference with what is being done, the image's number, and the number of images."""


@dataclass(frozen=True)
class Pass:
    """One detector over the dataset at one level."""

    detections: list[np.ndarray]
    seconds_per_image: float
    damage: list[float] | None
    """Of a user's distortion: its images' mean grey, and their mean distance from the originals."""


class Sweep:
    """`scratch` is a folder that the workers of one run share, and that no later run uses."""

    def __init__(
        self,
        config: Config,
        scratch: Path,
        *,
        cache: bool = True,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.config, self.scenes = config, Scenes(config)
        self.inferences = 0
        self.notes: list[str] = []
        self._scratch, self._threads, self._progress = scratch, threads, progress
        self._cache = cache_folder().absolute() / "detections" if cache else None
        self._engines: dict[str, Engine | IsolatedEngine] = {}
        self._identities: dict[str, Identity | FacegateError] = {}

    def identity(self, detector: str) -> Identity:
        if detector not in self._identities:
            try:
                self._identities[detector] = self._engine(detector).identity()
            except DetectorError as error:  # every level will ask, and one attempt is enough
                self._identities[detector] = FacegateError(f"detector {detector}: {error}")
        if isinstance(identity := self._identities[detector], FacegateError):
            raise FacegateError(str(identity))
        return identity

    def run(self, case: Case) -> Pass:
        samples, detector = self.scenes.dataset.samples, case.curve.detector
        is_users = isinstance(self.config.distortion(case.curve.distortion).function, UserFunction)
        self._recheck(detector)
        shelf, detections, seconds, damage = self._shelf(case), [], 0.0, []
        with self.alone(shelf):
            entries = shelf.read()
            for number, sample in enumerate(samples, 1):
                # What a user's distortion depends on is unknown, so there the pixels are the key.
                image = self.scenes.image(sample, case.curve.distortion, case.level) if is_users else None
                key = (
                    self._key(case, sample) if image is None else fingerprint(image.tobytes()) + sample.digest
                )
                if image is not None:
                    damage.append(
                        [
                            np.mean(cv2.mean(part)[:3])
                            for part in (image, cv2.absdiff(image, self.scenes.image(sample)))
                        ]
                    )
                if key not in entries:
                    rows, took = self.infer(case, sample, image, number)
                    entries[key] = _SECONDS.pack(took) + rows.tobytes()
                    shelf.add(key, entries[key])
                detections.append(np.frombuffer(entries[key], "<f4", offset=_SECONDS.size).reshape(-1, 5))
                seconds += _SECONDS.unpack_from(entries[key])[0]
        return Pass(
            detections, seconds / len(samples), np.mean(damage, 0).round(2).tolist() if damage else None
        )

    def infer(
        self, case: Case, sample: Sample, image: np.ndarray | None = None, number: int = 0
    ) -> tuple[np.ndarray, float]:
        """One real detector call, with its boxes mapped back to the labels' frame, and its seconds."""
        detector, distortion, _ = case.curve
        where = f"on image {sample.name} at {distortion} {case.level}"
        if self._progress:
            self._progress(where, number, len(self.scenes.dataset.samples))
        if image is None:
            image = self.scenes.image(sample, distortion, case.level)
        engine = self._engine(detector)
        try:
            engine.load()
        except DetectorError as error:
            raise FacegateError(f"detector {detector}: {error}") from error
        self.inferences += 1
        try:
            rows, seconds = engine.detect(image)
        except DetectorError as error:
            raise FacegateError(f"detector {detector}, {where}: {error}") from error
        frame = self.scenes.frame(sample, distortion, case.level)
        return on_grid(rows, (frame.width / image.shape[1], frame.height / image.shape[0])), seconds

    def shelf(self, owner: str, distortion: str, level: float, *, lasting: bool = True) -> Shelf:
        """Where `owner` keeps its results for a level. Levels that change nothing share that of `clean`."""
        if self.config.distortion(distortion).is_identity(level):
            distortion, level = "clean", 0
        code = own_code("distortions/*.py", "evaluation/datasets/*.py")
        name = fingerprint([distortion, level, self.config.gate.seed, code, pixel_libraries()])
        return Shelf(((lasting and self._cache) or self._scratch) / owner / f"{name}.shelf")

    @contextmanager
    def alone(self, shelf: Shelf) -> Iterator[None]:
        """Another worker that wants the same shelf waits for the results, and does not repeat the work."""
        with FileLock(self._scratch / f"{shelf.path.parent.name}-{shelf.path.stem}.lock"):
            yield

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()
        if self._cache:
            prune(self._cache, self.config.gate.cache_mb * 1e6)

    def _engine(self, detector: str) -> Engine | IsolatedEngine:
        if detector not in self._engines:
            entry, folder, limit = (
                self.config.detectors[detector],
                self.config.folder,
                self.config.gate.time_limit,
            )
            self._engines[detector] = (
                IsolatedEngine(entry, folder, self._threads, limit)
                if entry.kind == "python" or limit
                else Engine(entry.kind, entry.settings, folder, self._threads)
            )
        return self._engines[detector]

    def _shelf(self, case: Case) -> Shelf:
        identity = self.identity(case.curve.detector)
        return self.shelf(identity.key, case.curve.distortion, case.level, lasting=identity.cacheable)

    def _key(self, case: Case, sample: Sample) -> str:
        distortion = self.config.distortion(case.curve.distortion)
        if "faces" in distortion.inputs and not distortion.is_identity(case.level):
            return sample.digest + fingerprint(sample.faces.tobytes())
        return sample.digest

    def _recheck(self, detector: str) -> None:
        """Once a run, before any worker trusts the cache: redo a few entries, and drop all if one differs."""
        identity = self.identity(detector)
        done = self._scratch / f"{identity.key}.rechecked"
        if not (self._cache and identity.cacheable) or done.exists():
            return
        with FileLock(done.with_suffix(".lock")):
            if done.exists():
                return
            for case, sample, entry in self._some_entries(detector):
                if self.infer(case, sample)[0].tobytes() != entry[_SECONDS.size :]:
                    drop(self._cache / identity.key)
                    self.notes.append(
                        f"{case} now gives other boxes on {sample.name}, so its cache was dropped. "
                        "It varies between calls, or depends on something that `files` does not list."
                    )
                    break
            done.touch()

    def _some_entries(self, detector: str) -> list[tuple[Case, Sample, bytes]]:
        """One of each of a few levels, `clean` first. Mostly ones with boxes, as those say more."""
        samples, chance = self.scenes.dataset.samples, random.Random()
        clean, *others = (
            case for name in self.config.distortions for case in self.config.cases(Curve(detector, name))
        )
        chance.shuffle(others)
        wanted = min(MOST_RECHECKS, 2 + len(samples) * len(others) // 100)
        chosen = []
        for case in (clean, *others, clean):
            if not (entries := self._shelf(case).read()):
                continue
            held = [
                (case, sample, entries[key])
                for sample in samples
                if (key := self._key(case, sample)) in entries
            ]
            with_boxes = [entry for entry in held if len(entry[2]) > _SECONDS.size]
            if held:
                chosen.append(chance.choice(with_boxes if with_boxes and len(chosen) % 4 != 3 else held))
            if len(chosen) == wanted:
                break
        return chosen
