"""Labelled images, resized so that their faces fit the window."""

from dataclasses import dataclass

import numpy as np

from ...detectors.base import Image
from ...detectors.features.hog import CELL
from ...detectors.features.windows import HEIGHT, WIDTH, cut, rescale, window_grid
from ...distortions import distort
from ..datasets.sample import Dataset, Sample
from ..errors import FacegateError
from .plan import Level

SIZE_RATIO = 4 / 3
"""A face is a positive if its height is within this factor of its image's median face."""
PLAIN = {"blur": "clear", "occlusion": "none", "pose": "typical"}
"""Where labels have these attributes, a positive has these values."""


@dataclass(frozen=True, eq=False)
class Scene:
    image: Image
    digest: str
    faces: np.ndarray
    """(N, 2) top and left of a window centred on each usable face."""
    free: np.ndarray
    """Over `window_grid`, whether the window touches no labelled face and no ignore region."""

    def distorted(self, level: Level, seed: int) -> Image:
        return distort(self.image, *level, key=self.digest, seed=seed)

    def face_patches(self, grey: np.ndarray) -> list[np.ndarray]:
        return [cut(grey, top, left) for top, left in self.faces.tolist()]

    def free_at(self, stride: int) -> np.ndarray:
        return self.free[:: stride // CELL, :: stride // CELL]


def make_scenes(dataset: Dataset, min_face: float, *, at_least: int) -> list[Scene]:
    """A scene for each image with a usable face, of which there must be `at_least`, or with no face."""
    usable = [(sample, _usable_faces(sample, min_face)) for sample in dataset.samples]
    if (count := sum(len(faces) > 0 for _, faces in usable)) < at_least:
        raise FacegateError(
            f"the study needs a usable face in at least {at_least} images, and finds one in {count} of "
            f"{len(usable)}. A usable face is at least {min_face:g} px tall ([study] min_face, measured "
            "after [dataset] max_side) and not labelled as blurred, occluded or turned"
        )
    return [_scene(sample, faces) for sample, faces in usable if len(faces) or not len(sample.faces)]


def _usable_faces(sample: Sample, min_face: float) -> np.ndarray:
    usable = sample.faces[:, 3] - sample.faces[:, 1] >= min_face
    for attribute in PLAIN.keys() & sample.attributes.keys():
        usable &= np.array([value == PLAIN[attribute] for value in sample.attributes[attribute]], bool)
    return sample.faces[usable]


def _scene(sample: Sample, faces: np.ndarray) -> Scene:
    heights = faces[:, 3] - faces[:, 1]
    median = np.sort(heights)[len(heights) // 2] if len(faces) else HEIGHT  # one of them, so that one fits
    faces = faces[np.maximum(heights / median, median / heights) <= SIZE_RATIO]
    image = rescale(sample.load(), HEIGHT / median)
    scale = np.array([image.shape[1] / sample.width, image.shape[0] / sample.height] * 2)
    faces = faces * scale
    corners = (faces[:, :2] + faces[:, 2:] - (WIDTH, HEIGHT)) / 2
    tops, lefts = (np.array(span) for span in window_grid(image.shape))
    free = np.ones((len(tops), len(lefts)), bool)
    for x1, y1, x2, y2 in np.vstack([sample.faces, sample.ignored]) * scale:
        free[np.ix_((tops < y2) & (tops + HEIGHT > y1), (lefts < x2) & (lefts + WIDTH > x1))] = False
    return Scene(image, sample.digest, np.rint(corners[:, ::-1]).astype(int), free)
