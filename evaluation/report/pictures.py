"""The page's pictures: crops of what went wrong, and a strip of samples for each distortion."""

import base64
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest

import cv2
import numpy as np

from ..baselines import describe_dataset, image_ids
from ..config import Case, Config
from ..datasets import Sample
from ..errors import USER_ERRORS
from ..gate.results import LevelResult, WorseImage
from ..inference import DistortedImages
from ..threads import cores
from . import drawing
from .overview import Overview

SIDE = 96
STRIP_LENGTH = 7
MOST_CROPS = 1200
"""With `MOST_PIXELS`, what keeps the page small and quick to make however much has failed."""
MOST_PIXELS = 600e6
_CROPS_PER_LEVEL = 12


@dataclass(frozen=True)
class Crop:
    image: str
    kind: str
    uri: str


@dataclass
class Pictures:
    crops: dict[Case, list[Crop]] = field(default_factory=lambda: defaultdict(list))
    strips: dict[str, list[tuple[float, str]]] = field(default_factory=dict)
    """Per distortion: levels and their pictures."""
    why_none: str = ""


def draw_pictures(overview: Overview, config: Config | None) -> Pictures:
    if config is None or config.fingerprint != overview.results.config:
        return Pictures(why_none="the config that these results are from was not found")
    try:
        images = DistortedImages(config)
        if describe_dataset(images.dataset, image_ids(images.dataset)) != overview.results.dataset:
            return Pictures(why_none="the dataset here is not the one that these results are from")
        pictures = Pictures(strips=_strips(overview, images))
        with ThreadPoolExecutor(cores()) as pool:
            for crops in pool.map(lambda job: _crops(images, *job), _choose(overview, images).items()):
                for case, crop in crops:
                    pictures.crops[case].append(crop)
    except USER_ERRORS as error:
        return Pictures(why_none=str(error))
    return pictures


def _uri(image: np.ndarray) -> str:
    _, encoded = cv2.imencode(
        ".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    )
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.tobytes()).decode()}"


def _strips(overview: Overview, images: DistortedImages) -> dict[str, list[tuple[float, str]]]:
    """Of an image with one fairly large face, since there a distortion is easiest to judge."""

    def suitability(sample: Sample) -> tuple[bool, float]:
        return len(sample.faces) == 1, -abs(np.diff(sample.faces[:, 1::2]).max() / sample.height - 0.3)

    sample = max((sample for sample in images.dataset.samples if len(sample.faces)), key=suitability)
    face, strips = int(np.diff(sample.faces[:, 1::2]).argmax()), {}
    for name in overview.plotted:
        levels, strips[name] = overview.distortions[name].levels, []
        for index in np.linspace(0, len(levels) - 1, min(STRIP_LENGTH, len(levels))).round().astype(int):
            image, frame = (
                images.image(sample, name, levels[index]),
                images.labels(sample, name, levels[index]),
            )
            window = drawing.around(frame.faces[face].tolist()).tolist()
            strips[name].append(
                (levels[index], _uri(drawing.view(image, (frame.width, frame.height), window, (SIDE, SIDE))))
            )
    return strips


_Job = tuple[Sample, str, float]
_Wanted = list[tuple[Case, WorseImage, int]]


def _choose(overview: Overview, images: DistortedImages) -> dict[_Job, _Wanted]:
    """Which distorted images to make, and how many crops to take from each.

    Every curve's worst level comes before any curve's second worst, and every level's worst image before
    any level's second.
    """
    samples = {sample.name: sample for sample in images.dataset.samples}
    ordered: list[LevelResult] = [
        level for turn in zip_longest(*overview.regressions) for level in turn if level
    ][:MOST_CROPS]
    room = {level.case: min(_CROPS_PER_LEVEL, MOST_CROPS // len(ordered)) for level in ordered}
    jobs: dict[_Job, _Wanted] = {}
    pixels = 0
    for turn in zip_longest(*(level.changes for level in ordered)):
        for level, change in zip(ordered, turn, strict=True):
            if change and room[level.case] and (count := len(change.lost_faces) + len(change.false_boxes)):
                sample = samples[change.image]
                job = sample, level.distortion, level.level
                if job not in jobs and pixels > MOST_PIXELS:
                    continue
                pixels += sample.width * sample.height * (job not in jobs)
                count = min(count, room[level.case])
                room[level.case] -= count
                jobs.setdefault(job, []).append((level.case, change, count))
    return jobs


def _crops(images: DistortedImages, job: _Job, wanted: _Wanted) -> list[tuple[Case, Crop]]:
    image, frame, size, crops = images.image(*job), images.labels(*job), (SIDE, SIDE), []
    for case, change, count in wanted:
        turns = zip_longest(
            (("lost face", box) for box in change.lost_faces),
            (("new false box", box) for box in change.false_boxes),
        )
        for kind, box in [entry for turn in turns for entry in turn if entry][:count]:
            window = drawing.around(box).tolist()
            crop = drawing.view(image, (frame.width, frame.height), window, size)
            for boxes, colour, thickness in (
                (frame.faces, drawing.LABEL, 1),
                (change.old_boxes, drawing.OLD, 2),
                (change.new_boxes, drawing.NEW, 2),
            ):
                drawing.draw_boxes(crop, drawing.into_view(boxes, window, size), colour, thickness)
            crops.append((case, Crop(change.image, kind, _uri(crop))))
    return crops
