"""Losses that are planted in a real model's detections."""

from collections.abc import Collection

import numpy as np
from releases import Damage, samples

from facegate.evaluation.config import Case
from facegate.evaluation.metrics import ImageScore


def draw_faces(set_name: str, rng: np.random.Generator) -> list[np.ndarray]:
    """A random number in 0..1 for each face of each image."""
    return [rng.random(len(sample.faces)) for sample in samples(set_name)]


def losing(faces: list[np.ndarray], distortion: str | None = None) -> Damage:
    """The marked faces are lost at every level, of one distortion or of all."""

    def damage(case: Case, image: int, scored: ImageScore) -> np.ndarray | None:
        if distortion not in (None, case.curve.distortion) or not (faces[image] & scored.found).any():
            return None
        return scored.detections[~np.isin(scored.matches, np.flatnonzero(faces[image]))]

    return damage


def blind(images: Collection[int], level: Case | None = None) -> Damage:
    def damage(case: Case, image: int, scored: ImageScore) -> np.ndarray | None:
        return scored.detections[:0] if image in images and level in (None, case) else None

    return damage


def doubled_false_boxes(case: Case, image: int, scored: ImageScore) -> np.ndarray | None:
    false = scored.false_boxes
    return np.vstack([scored.detections, false]) if len(false) else None


def swapped_for_junk(faces: list[np.ndarray]) -> Damage:
    """The marked faces' boxes keep their size and score, and move two widths to the side."""

    def damage(case: Case, image: int, scored: ImageScore) -> np.ndarray | None:
        moved = np.isin(scored.matches, np.flatnonzero(faces[image]))
        return _moved(scored.detections, 2 * moved) if moved.any() else None

    return damage


def shifted_by_a_third(case: Case, image: int, scored: ImageScore) -> np.ndarray:
    return _moved(scored.detections, np.full(len(scored.detections), 1 / 3))


def each_box_twice(case: Case, image: int, scored: ImageScore) -> np.ndarray:
    return np.vstack([scored.detections, scored.detections])


def _moved(rows: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return rows + np.outer(widths * (rows[:, 2] - rows[:, 0]), [1, 0, 1, 0, 0])
