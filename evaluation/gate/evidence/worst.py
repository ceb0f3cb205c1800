"""The images on which the candidate did worst, for people to look at."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....detectors.boxes import areas, iou, points_of
from ...config import Case, Config
from ...inference.detections import MOST_PAIRED
from ...metrics import ImageScore
from ...metrics.matching import MATCH_IOU
from ..results import WorseImage
from .agreement import agree
from .comparison import ImageComparison

WORST_IMAGES = 3
_DISPUTED_IMAGES = 6
BOXES_PER_IMAGE = 4
_NOTABLE_AREA_DROP = 0.01
_NOTABLE_POINT_RISE = 0.03


class _Harm(NamedTuple):
    lost_faces: np.ndarray
    new_false_boxes: np.ndarray
    area_drop: float
    moved_faces: np.ndarray
    """Those whose points got clearly worse, the worst first."""
    image: ImageComparison

    @property
    def size(self) -> tuple[int, int, float]:
        return len(self.lost_faces) + len(self.moved_faces), len(self.new_false_boxes), self.area_drop


class WorstImages(NamedTuple):
    images: list[WorseImage]
    new_false_boxes: int
    """On all the images."""


def worst_images(
    images: Sequence[ImageComparison], point_rises: Mapping[str, np.ndarray], case: Case, config: Config
) -> WorstImages:
    """`point_rises` has, by an image's name, how much worse each face's points got."""
    harms = [
        _harm(image, point_rises.get(image.labels.name)) for image in images if image.before is not image.now
    ]
    harms.sort(key=lambda harm: harm.size, reverse=True)
    notable = [harm for harm in harms[:WORST_IMAGES] if harm.size > (0, 0, _NOTABLE_AREA_DROP)]
    return WorstImages(
        [_describe(harm, _show_command(config, case, harm.image.labels.name)) for harm in notable],
        sum(len(harm.new_false_boxes) for harm in harms),
    )


def disputed_images(images: Sequence[ImageComparison], case: Case, config: Config) -> list[WorseImage]:
    """Of clean images without labels: those with the most boxes that only one of the models has."""
    harms = []
    for image in images:
        agreement = agree(image.before.detections, image.now.detections, config.gate.match)
        if len(agreement.only_before) or len(agreement.only_now):
            only_before, only_now = agreement.only_before[:, :4], agreement.only_now[:, :4]
            harms.append(_Harm(only_before, only_now, 0, only_now[:0], image))
    harms.sort(key=lambda harm: len(harm.lost_faces) + len(harm.new_false_boxes), reverse=True)
    return [
        _describe(harm, _show_command(config, case, harm.image.labels.name)).replace(disputed=True)
        for harm in harms[:_DISPUTED_IMAGES]
    ]


def _harm(image: ImageComparison, point_rises: np.ndarray | None) -> _Harm:
    before, now = image.before, image.now
    false, known = now.false_boxes, before.false_boxes[:MOST_PAIRED]
    if len(false) and len(known):
        new = np.ones(len(false), bool)
        new[:MOST_PAIRED] = iou(false[:MOST_PAIRED], known).max(axis=1) < MATCH_IOU
        false = false[new]
    area_drop = before.area[0] - now.area[0] if before.area and now.area and not now.cover else 0
    moved = image.labels.faces[:0]
    if point_rises is not None:
        order = np.argsort(-point_rises, kind="stable")
        moved = image.labels.faces[order[point_rises[order] > _NOTABLE_POINT_RISE]]
    return _Harm(image.labels.faces[before.found & ~now.found], false[:, :4], area_drop, moved, image)


def _describe(harm: _Harm, command: str) -> WorseImage:
    lost, false = _largest(harm.lost_faces), _largest(harm.new_false_boxes)
    moved = harm.moved_faces[:BOXES_PER_IMAGE]
    shown, focus = np.concatenate([lost, false, moved]), harm.image.labels.focus

    def near(score: ImageScore) -> np.ndarray:
        close = iou(score.detections, shown).max(axis=1, initial=0) > 0.1
        return score.detections[close][: 4 * BOXES_PER_IMAGE]

    old, new = near(harm.image.before), near(harm.image.now)
    return WorseImage(
        image=harm.image.labels.name,
        command=command,
        lost=len(harm.lost_faces),
        new_false=len(harm.new_false_boxes),
        lost_faces=lost.round(1).tolist(),
        false_boxes=false.round(1).tolist(),
        old_boxes=old[:, :4].round(1).tolist(),
        new_boxes=new[:, :4].round(1).tolist(),
        old_scores=old[:, 4].round(3).tolist(),
        new_scores=new[:, 4].round(3).tolist(),
        moved_faces=moved.round(1).tolist(),
        old_points=_given_points(old) if len(moved) else [],
        new_points=_given_points(new) if len(moved) else [],
        focus=None if focus is None else focus.tolist(),
    )


def _given_points(rows: np.ndarray) -> list[list[tuple[float, float]]]:
    return [
        [(x, y) for x, y in face[~np.isnan(face).any(axis=1)].round(1).tolist()] for face in points_of(rows)
    ]


def _largest(boxes: np.ndarray) -> np.ndarray:
    return boxes[np.argsort(-areas(boxes), kind="stable")[:BOXES_PER_IMAGE]]


def _show_command(config: Config, case: Case, image: str) -> str:
    if config.reference:  # `facegate show` draws against a baseline
        return ""
    words = [case.curve.detector, case.curve.distortion, str(case.level), image]
    if any(word.startswith("-") for word in words):
        words.insert(0, "--")
    return f"facegate show{config.option} {shlex.join(words)}"
