"""The training windows of one level: faces, random negatives, and each model's hard negatives."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detectors.features.hog import CELL
from ...detectors.features.windows import WindowMaps, cut, describe, to_grey
from ...detectors.models.classifier import Classifier, stack
from ...distortions import Randomness
from .arrays import Arrays
from .mirror import fold
from .plan import Level
from .scenes import Scene

RANDOM_NEGATIVES = 1500
HARD_NEGATIVES = 1000


@dataclass(frozen=True, eq=False)
class Patches(Arrays):
    """Parallel arrays, one row per window."""

    features: np.ndarray
    """Folded descriptors."""
    is_face: np.ndarray
    scenes: np.ndarray
    wanted: np.ndarray
    """For hard negatives, (N, models): whose they are. Models share many, and each is kept once."""

    def of_model(self, index: int) -> Patches:
        rows = self.wanted[:, index]
        return Patches(self.features[rows], self.is_face[rows], self.scenes[rows], self.wanted[rows])


def first_patches(scenes: list[Scene], level: Level, seed: int) -> Patches:
    """Every usable face, and negatives drawn evenly from all face-free windows, anew for each level."""
    starts = np.cumsum([0, *(int(scene.free.sum()) for scene in scenes)])
    generator = Randomness(f"negatives {level} {seed}").generator()
    drawn = generator.choice(starts[-1], min(RANDOM_NEGATIVES, starts[-1]), replace=False)
    patches, is_face, owners = [], [], []
    for index, scene in enumerate(scenes):
        grey = to_grey(scene.distorted(level, seed))
        own = np.sort(drawn[(drawn >= starts[index]) & (drawn < starts[index + 1])]) - starts[index]
        patches += scene.face_patches(grey)
        patches += [cut(grey, top, left) for top, left in (np.argwhere(scene.free)[own] * CELL).tolist()]
        is_face += [True] * len(scene.faces) + [False] * len(own)
        owners += [index] * (len(scene.faces) + len(own))
    return Patches(
        fold(describe(patches)), np.array(is_face), np.array(owners), np.empty((len(owners), 0), bool)
    )


def hard_patches(scenes: list[Scene], level: Level, seed: int, models: list[Classifier]) -> Patches:
    """Each model's worst false positives among all face-free windows.

    A window counts only if it beats its eight neighbours, which are all but copies of it.
    """
    weights, biases = stack(models)
    greys = [to_grey(scene.distorted(level, seed)) for scene in scenes]
    places, owners, scores = [np.empty((0, 3), int)], [np.empty(0, int)], [np.empty(0)]
    for index, (scene, grey) in enumerate(zip(scenes, greys, strict=True)):
        if not scene.free.any():
            continue
        found = np.where(scene.free[..., None], WindowMaps.of(grey).scores(weights) + biases, np.float32(0))
        found = np.ascontiguousarray(found)
        peaks = cv2.dilate(found, np.ones((3, 3), np.uint8)).reshape(found.shape)
        rows, columns, owner = np.nonzero((found > 0) & (found == peaks))
        places.append(np.column_stack([np.full(len(rows), index), rows * CELL, columns * CELL]))
        owners.append(owner)
        scores.append(found[rows, columns, owner])
    worst_first = np.argsort(-np.concatenate(scores), kind="stable")
    owner = np.concatenate(owners)
    chosen = np.concatenate(
        [worst_first[owner[worst_first] == model][:HARD_NEGATIVES] for model in range(len(models))]
    )
    unique, rows = np.unique(np.concatenate(places)[chosen], axis=0, return_inverse=True)
    wanted = np.zeros((len(unique), len(models)), bool)
    wanted[rows.ravel(), owner[chosen]] = True
    features = fold(describe([cut(greys[index], top, left) for index, top, left in unique.tolist()]))
    return Patches(features, np.zeros(len(unique), bool), unique[:, 0], wanted)
