"""Trying a detector on a few images, for the usual set-up mistakes."""

import math
import time
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean
from typing import get_args

import numpy as np

from ...detectors import DetectorError
from ...detectors.boxes import iou
from ...detectors.guest.layouts import Layout, corners
from ...detectors.python import Python
from ...distortions import distort
from ..config import Config
from ..datasets import Dataset, Sample
from ..inference.detections import on_grid
from ..metrics import score_image
from ..metrics.ranking import standard_error
from ..runners.isolated import IsolatedRunner

MOST_IMAGES = 16
SECONDS_PER_QUESTION = 20
"""A slow detector is tried on fewer images, though on at least `_FEWEST_IMAGES`."""
_FEWEST_IMAGES = 4
_HARDER = (
    ("clean", 0),
    ("jpeg", 10),
    *(("box_blur", percent) for percent in (1, 2, 3, 5, 7)),
    *(("gaussian_noise", variance) for variance in (0.0065, 0.02, 0.05)),
)
"""A network leans on colour most where the other evidence is weak."""
_SAME_FACE = 0.15
_SMALLEST_FAIR_SCALE = 0.85


@dataclass
class Diagnosis:
    mistakes: list[str] = field(default_factory=list)
    images: int = 0
    faces: int = 0
    found: int = 0
    seconds_per_image: float | None = None
    points: int = 0
    """Per face."""
    unread_points: str = ""


def diagnose(config: Config, dataset: Dataset, name: str) -> Diagnosis:
    entry, diagnosis = config.detectors[name], Diagnosis()
    with closing(IsolatedRunner(entry, config.folder, 1, config.gate.time_limit, raw=True)) as runner:
        examination = _Examination(runner, config.detectors[name].settings, diagnosis)
        try:
            runner.identity()
            examination.run(dataset, config.dataset.box_scale)
        except DetectorError as error:
            diagnosis.mistakes.append(f"{examination.place}{error}")
    return diagnosis


class _Examination:
    def __init__(self, runner: IsolatedRunner, settings: object, diagnosis: Diagnosis) -> None:
        self._runner, self._diagnosis = runner, diagnosis
        self._python = settings if isinstance(settings, Python) else None
        self._reading: tuple[Layout, bool] = (
            (self._python.boxes, self._python.normalized) if self._python else ("xyxy", False)
        )
        self._tried: list[tuple[Sample, np.ndarray, np.ndarray]] = []
        self._seconds: list[float] = []
        self.place = ""

    def run(self, dataset: Dataset, box_scale: tuple[float, float]) -> None:
        diagnosis, start = self._diagnosis, time.monotonic()
        samples = [sample for sample in dataset.samples if len(sample.faces) or not dataset.labelled]
        for sample in sorted(samples, key=lambda sample: sample.digest):
            image = sample.load()
            self._tried.append((sample, image, self._raw(sample, image)))
            if len(self._tried) == MOST_IMAGES or self._long_enough(len(self._tried), start):
                break
        diagnosis.seconds_per_image = fmean(self._seconds[1:] or self._seconds)
        diagnosis.images = len(self._tried)
        # A Python detector's raw rows end in one more column, which the division drops.
        diagnosis.points = max((raw.shape[1] - 5) // 2 for _, _, raw in self._tried)
        diagnosis.unread_points = self._runner.unread_points
        findings = [self._repeats()]
        if dataset.labelled:
            findings += [self._layout(), self._colours(), self._label_size(box_scale)]
            diagnosis.faces = sum(len(sample.faces) for sample, _, _ in self._tried)
            diagnosis.found = sum(int(np.isfinite(self._confidence(*tried)).sum()) for tried in self._tried)
            blind = "it finds none of the labelled faces; do these labels belong to these images?"
        else:
            diagnosis.found = sum(len(rows) for _, _, rows in self._tried)
            blind = "it finds no face"
        diagnosis.mistakes += filter(None, findings)
        if not diagnosis.found and not diagnosis.mistakes:
            diagnosis.mistakes.append(blind)

    def _long_enough(self, images: int, start: float) -> bool:
        return images >= _FEWEST_IMAGES and time.monotonic() - start > SECONDS_PER_QUESTION

    def _raw(self, sample: Sample, image: np.ndarray) -> np.ndarray:
        self.place = f"on image {sample.name}: "
        [(rows, seconds)] = self._runner.detect([image])
        self._seconds.append(seconds)
        return rows

    def _boxes(self, raw: np.ndarray, image: np.ndarray) -> np.ndarray:
        return on_grid(self._corners(raw, self._reading, image))

    def _corners(self, raw: np.ndarray, reading: tuple[Layout, bool], image: np.ndarray) -> np.ndarray:
        """As the gate would read them: no layout applies to coordinates that the result has named."""
        layout, normalized = reading
        if self._python and raw[:, -1].any():
            layout = "xyxy"
        return corners(raw[:, :5], layout, normalized, image)

    def _confidence(self, sample: Sample, image: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Per face, the score of the detection that finds it, or minus infinity."""
        score = score_image(
            sample.faces, sample.ignored, self._boxes(raw, image), sample.width, sample.height
        )
        confidence, hits = np.full(len(sample.faces), -np.inf), score.matches >= 0
        confidence[score.matches[hits]] = score.detections[hits, 4]
        return confidence

    def _repeats(self) -> str | None:
        for sample, image, raw in sorted(self._tried, key=lambda tried: -len(tried[2]))[:_FEWEST_IMAGES]:
            first, second = self._boxes(raw, image), self._boxes(self._raw(sample, image), image)
            if first.shape != second.shape or not np.allclose(
                first, second, rtol=1e-4, atol=(0.1,) * 4 + (1e-4,)
            ):
                return (
                    f"its results differ between two calls on {sample.name}, so it is not deterministic; "
                    "switch off dropout, random augmentation and tracking"
                )
        return None

    def _layout(self) -> str | None:
        if not self._python:
            return None

        def fit(reading: tuple[Layout, bool]) -> float:
            """The mean, over the detections, of the best IoU with a face."""
            overlaps = [
                iou(self._corners(raw, reading, image), sample.faces).max(axis=1)
                for sample, image, raw in self._tried
            ]
            best = np.sort(np.concatenate(overlaps))[::-1][
                : sum(len(sample.faces) for sample, _, _ in self._tried)
            ]
            return float(best.mean()) if len(best) else 0

        layouts = (self._reading[0], *get_args(Layout))  # its own first, so that it wins a tie
        best = max(product(layouts, (False, True)), key=fit)
        if fit(best) < 1.3 * fit(self._reading) + 0.1:
            return None
        (layout, normalized), advice = best, []
        if layout != self._reading[0]:
            advice.append(f'its boxes look like {layout}, not {self._reading[0]}: set boxes = "{layout}"')
        if normalized != self._reading[1]:
            kind = "0..1 fractions of the image, not pixels" if normalized else "pixels"
            advice.append(f"its coordinates look like {kind}: set normalized = {str(normalized).lower()}")
        self._reading = best
        return "; ".join(advice)

    def _colours(self) -> str | None:
        """Swapping must clearly help: on most images, by more than chance, and by more than a trifle."""
        if not self._python:
            return None
        gains, start = [], time.monotonic()
        for number, (sample, clean, _) in enumerate(self._tried, 1):
            sides = [[], []]
            for name, level in _HARDER:
                image = distort(clean, name, level, key=sample.digest)
                for side, shown in zip(sides, (image, image[..., ::-1]), strict=True):
                    side.extend(self._confidence(sample, image, self._raw(sample, shown)))
            as_is, swapped = np.array(sides)
            wins, losses = (swapped > as_is).sum(), (swapped < as_is).sum()
            if wins + losses:
                gains.append((wins - losses) / (wins + losses))
            if self._long_enough(number, start):
                break
        if len(gains) < 2:
            return None
        gain = fmean(gains)
        error = max(float(standard_error((np.array(gains) - gain) / len(gains))), 0.4 / math.sqrt(len(gains)))
        if gain < max(0.4, 3 * error):
            return None
        other = "bgr" if self._python.color == "rgb" else "rgb"
        return f'it does better with the colour channels swapped (red and blue): set color = "{other}"'

    def _label_size(self, box_scale: tuple[float, float]) -> str | None:
        ratios = []
        for sample, image, raw in self._tried:
            if len(boxes := self._boxes(raw, image)):
                overlap = iou(sample.faces, boxes)
                same = overlap.max(axis=1) > _SAME_FACE
                drawn, labelled = boxes[overlap.argmax(axis=1)[same]], sample.faces[same]
                ratios += ((drawn[:, 2:4] - drawn[:, :2]) / (labelled[:, 2:] - labelled[:, :2])).tolist()
        if len(ratios) < 3:
            return None
        width, height = (np.median(column) for column in zip(*ratios, strict=True))
        if math.sqrt(width * height) >= _SMALLEST_FAIR_SCALE:
            return None
        return (
            f"the labels are drawn larger than it draws faces (its boxes have {width:.0%} of their width and "
            f"{height:.0%} of their height), which lowers every metric: under [dataset], "
            f"set box_scale = [{width * box_scale[0]:.2f}, {height * box_scale[1]:.2f}]"
        )
