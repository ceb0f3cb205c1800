"""Real calls of a detector on distorted images, with its boxes mapped back to the labels' frame."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ...detectors import DetectorError
from ..errors import FacegateError
from ..phrases import listed
from ..runners import BatchError, Inference, Runner
from .detections import on_grid
from .images import DistortedImages, Shot


class Position(NamedTuple):
    """What a detector is about to do."""

    detector: str
    activity: str
    """Such as "on image 3.png at jpeg 15"."""
    share: float = 0
    """Of one pass over the dataset."""


class Calls:
    """`announce` is called before each of them."""

    def __init__(
        self, detector: str, runner: Runner, images: DistortedImages, announce: Callable[[Position], None]
    ) -> None:
        self._detector, self._runner, self._images, self._announce = detector, runner, images, announce
        self.inferences = 0
        self.notes: list[str] = []
        self._noted_unread_points = False
        self._flat: dict[Hashable, Inference] = {}

    def infer(self, shots: Sequence[Shot], made: Sequence[np.ndarray] = ()) -> list[Inference]:
        """`made` holds their distorted images, if those exist already."""
        share = len(shots) / len(self._images.dataset.samples)
        self._announce(Position(self._detector, _activity(shots), share))
        images = made or [self._images.image(shot.sample, shot.distortion, shot.level) for shot in shots]
        inferences = []
        for shot, image, (rows, seconds) in zip(shots, images, self._detect(shots, images), strict=True):
            labels = self._images.labels(shot.sample, shot.distortion, shot.level)
            scale = labels.width / image.shape[1], labels.height / image.shape[0]
            inferences.append(Inference(on_grid(rows, scale), seconds))
        return inferences

    def _detect(self, shots: Sequence[Shot], images: Sequence[np.ndarray]) -> list[Inference]:
        """An image that a distortion has left in one colour is inferred once for its size."""
        keys = [_flatness(image) or place for place, image in enumerate(images)]
        new = {key: keys.index(key) for key in keys if key not in self._flat}
        places = list(new.values())
        found = {}
        if new:
            inferences = self._call([shots[at] for at in places], [images[at] for at in places])
            found = dict(zip(new, inferences, strict=True))
        self._flat |= {key: inference for key, inference in found.items() if not isinstance(key, int)}
        return [found.get(key) or self._flat[key] for key in keys]

    def _call(self, shots: Sequence[Shot], images: Sequence[np.ndarray]) -> list[Inference]:
        try:
            self._runner.load()
        except DetectorError as error:
            raise FacegateError(f"detector {self._detector}: {error}") from error
        self.inferences += len(images)
        try:
            inferences = self._runner.detect(images)
        except DetectorError as error:
            at_fault = [shots[error.place]] if isinstance(error, BatchError) else shots
            raise FacegateError(f"detector {self._detector}, {_activity(at_fault)}: {error}") from error
        if self._runner.unread_points and not self._noted_unread_points:
            self._noted_unread_points = True
            self.notes.append(
                f"The points of {self._detector} are not read: it {self._runner.unread_points}."
            )
        return inferences


def _activity(shots: Sequence[Shot]) -> str:
    first, which = shots[0], f"image {shots[0].sample.name}"
    if len(shots) > 1:
        which = f"the batch of {listed(shot.sample.name for shot in shots)}"
    if any((shot.distortion, shot.level) != (first.distortion, first.level) for shot in shots):
        return f"on {which} at several levels"
    return f"on {which} at {first.distortion} {first.level}"


def _flatness(image: np.ndarray) -> tuple[int, ...] | None:
    """Its shape and its value, if it has only one. A few pixels rule that out for most."""
    if np.ptp(image[:: len(image) // 2 + 1, :: image.shape[1] // 2 + 1]) or image.min() != image.max():
        return None
    return *image.shape, int(image[0, 0, 0])
