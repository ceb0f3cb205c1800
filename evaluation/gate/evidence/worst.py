"""The images on which the candidate did worst, for people to look at."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....detectors.boxes import areas, iou
from ...config import CONFIG_NAME, Case, Config
from ...inference.detections import MOST_PAIRED
from ...metrics import ImageScore
from ...metrics.matching import MATCH_IOU
from ..results import WorseImage
from .comparison import ImageComparison

WORST_IMAGES = 3
BOXES_PER_IMAGE = 4
_NOTABLE_AREA_DROP = 0.01


class _Harm(NamedTuple):
    lost_faces: np.ndarray
    new_false_boxes: np.ndarray
    area_drop: float
    image: ImageComparison

    @property
    def size(self) -> tuple[int, int, float]:
        return len(self.lost_faces), len(self.new_false_boxes), self.area_drop


class WorstImages(NamedTuple):
    images: list[WorseImage]
    new_false_boxes: int
    """On all the images."""


def worst_images(images: Sequence[ImageComparison], case: Case, config: Config) -> WorstImages:
    harms = [_harm(image) for image in images if image.before is not image.now]
    harms.sort(key=lambda harm: harm.size, reverse=True)
    notable = [harm for harm in harms[:WORST_IMAGES] if harm.size > (0, 0, _NOTABLE_AREA_DROP)]
    return WorstImages(
        [_describe(harm, _show_command(config, case, harm.image.labels.name)) for harm in notable],
        sum(len(harm.new_false_boxes) for harm in harms),
    )


def _harm(image: ImageComparison) -> _Harm:
    before, now = image.before, image.now
    false, known = now.false_boxes, before.false_boxes[:MOST_PAIRED]
    if len(false) and len(known):
        new = np.ones(len(false), bool)
        new[:MOST_PAIRED] = iou(false[:MOST_PAIRED], known).max(axis=1) < MATCH_IOU
        false = false[new]
    area_drop = before.area[0] - now.area[0] if before.area and now.area else 0
    return _Harm(image.labels.faces[before.found & ~now.found], false[:, :4], area_drop, image)


def _describe(harm: _Harm, command: str) -> WorseImage:
    lost, false = _largest(harm.lost_faces), _largest(harm.new_false_boxes)
    shown = np.concatenate([lost, false])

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
    )


def _largest(boxes: np.ndarray) -> np.ndarray:
    return boxes[np.argsort(-areas(boxes), kind="stable")[:BOXES_PER_IMAGE]]


def _show_command(config: Config, case: Case, image: str) -> str:
    if config.reference:  # `facegate show` draws against a baseline
        return ""
    command = ["facegate", "show"]
    if (path := os.path.relpath(config.path, config.loaded_from)) != CONFIG_NAME:
        command += ["--config", path]
    words = [case.curve.detector, case.curve.distortion, str(case.level), image]
    if any(word.startswith("-") for word in words):
        command.append("--")
    return shlex.join(command + words)
