"""The page's pictures: crops of what went wrong, and a strip of samples for each distortion."""

import base64
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest

import cv2
import numpy as np

from ...detectors.boxes import iou
from ..baselines import describe_dataset, image_ids
from ..config import Case
from ..datasets import Sample
from ..errors import USER_ERRORS
from ..gate.results import LevelResult, WorseImage
from ..inference import DistortedImages
from ..threads import cores
from . import drawing
from .overview import Overview
from .people import ListedFace, listed_faces

SIDE = 96
STRIP_LENGTH = 7
MOST_CROPS = 1200
"""With `MOST_PIXELS`, what keeps the page small and quick to make however much has failed."""
MOST_PIXELS = 600e6
_PIXELS_AT_ONCE = 20e6
"""Over all threads. Distorting an image takes several times its size in memory."""
_CROPS_PER_LEVEL = 12
_FACES_PER_KIND = 6
_SAME_SPOT = 0.25
_MOVED = "worse points"


@dataclass(frozen=True)
class Crop:
    image: str
    kind: str
    uri: str
    scores: str
    """Of the boxes on it, before and now."""
    disputed: bool = False


@dataclass
class Pictures:
    crops: dict[Case, list[Crop]] = field(default_factory=lambda: defaultdict(list))
    strips: dict[str, list[tuple[float, str]]] = field(default_factory=dict)
    """Per distortion: levels and their pictures."""
    edges: dict[tuple[str, float], str] = field(default_factory=dict)
    """By distortion and level, the same sample at the ends of the working ranges."""
    faces: dict[str, list[tuple[ListedFace, str]]] = field(default_factory=dict)
    """Per detector, the first few of each kind of face to label or train on."""
    why_none: str = ""


def draw_pictures(overview: Overview, images: DistortedImages | None) -> Pictures:
    if images is None or images.config.fingerprint != overview.results.config:
        return Pictures(why_none="the config that these results are from was not found")
    try:
        if describe_dataset(images.dataset, image_ids(images.dataset)) != overview.results.dataset:
            return Pictures(why_none="the dataset here is not the one that these results are from")
        largest = max(sample.width * sample.height for sample in images.dataset.samples)
        with ThreadPoolExecutor(min(cores(), math.ceil(_PIXELS_AT_ONCE / largest))) as pool:
            pictures = _samples(overview, images, pool)
            pictures.faces = _listed_faces(overview, images, pool)
            jobs = _choose(overview, images).items()
            for crops in pool.map(lambda job: _crops(overview, images, *job), jobs):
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


def _samples(overview: Overview, images: DistortedImages, pool: ThreadPoolExecutor) -> Pictures:
    """Of an image with one fairly large face, since there a distortion is easiest to judge."""

    def suitability(sample: Sample) -> tuple[bool, float]:
        return len(sample.faces) == 1, -abs(np.diff(sample.faces[:, 1::2]).max() / sample.height - 0.3)

    with_faces = [sample for sample in images.dataset.samples if len(sample.faces)]
    sample = max(with_faces, key=suitability) if with_faces else images.dataset.samples[0]
    strips = {}
    for name in overview.plotted:
        levels = overview.distortions[name].levels
        places = np.linspace(0, len(levels) - 1, min(STRIP_LENGTH, len(levels))).round().astype(int)
        strips[name] = [levels[place] for place in places]
    edges = [
        (span.distortion, level)
        for profile in overview.results.profiles
        for span in profile.spans
        for level in (span.low, span.high)
        if level is not None
    ]
    wanted = list({*edges, *((name, level) for name, levels in strips.items() for level in levels)})
    drawn = dict(zip(wanted, pool.map(lambda at: _tallest_face(images, sample, *at), wanted), strict=True))
    return Pictures(
        strips={name: [(level, drawn[name, level]) for level in levels] for name, levels in strips.items()},
        edges={edge: drawn[edge] for edge in edges},
    )


def _listed_faces(
    overview: Overview, images: DistortedImages, pool: ThreadPoolExecutor
) -> dict[str, list[tuple[ListedFace, str]]]:
    """As they are on the clean image, and of each kind one from an image."""
    samples = {sample.name: sample for sample in images.dataset.samples}

    def crop(face: ListedFace) -> tuple[ListedFace, str]:
        window, size = drawing.around(face.box).tolist(), (SIDE, SIDE)
        picture = drawing.view(images.image(samples[face.image]), face.size, window, size)
        drawing.single_out(picture, drawing.into_view([face.box], window, size)[0])
        return face, _uri(picture)

    crops = {}
    for profile in overview.results.profiles:
        kinds: dict[str, dict[str, ListedFace]] = defaultdict(dict)
        for face in listed_faces(overview, profile):
            if len(kinds[face.kind]) < _FACES_PER_KIND:
                kinds[face.kind].setdefault(face.image, face)
        crops[profile.detector] = list(
            pool.map(crop, [one for own in kinds.values() for one in own.values()])
        )
    return crops


def _tallest_face(images: DistortedImages, sample: Sample, distortion: str, level: float) -> str:
    """Or the middle of an image without one."""
    image, frame = images.image(sample, distortion, level), images.labels(sample, distortion, level)
    if len(sample.faces):
        window = drawing.around(frame.faces[np.diff(sample.faces[:, 1::2]).argmax()].tolist())
    else:
        window = drawing.around((0, 0, frame.width, frame.height), margin=0.5)
    return _uri(drawing.view(image, (frame.width, frame.height), window.tolist(), (SIDE, SIDE)))


_Job = tuple[Sample, str, float]
_Wanted = list[tuple[Case, WorseImage, int]]


def _choose(overview: Overview, images: DistortedImages) -> dict[_Job, _Wanted]:
    """Which distorted images to make, and how many crops to take from each.

    Every curve's worst level comes before any curve's second worst, and every level's worst image before
    any level's second. A level's images share its room.
    """
    samples = {sample.name: sample for sample in images.dataset.samples}
    ordered: list[LevelResult] = [
        level for turn in zip_longest(*overview.worse_levels.values()) for level in turn if level
    ][:MOST_CROPS]
    room = {level.case: min(_CROPS_PER_LEVEL, MOST_CROPS // len(ordered)) for level in ordered}
    jobs: dict[_Job, _Wanted] = {}
    pixels = 0
    for taken, turn in enumerate(zip_longest(*(level.changes for level in ordered))):
        for level, change in zip(ordered, turn, strict=True):
            count = (
                len(change.lost_faces) + len(change.false_boxes) + len(change.moved_faces) if change else 0
            )
            if change and room[level.case] and count:
                sample = samples[change.image]
                if change.focus is not None:
                    sample = images.zooming_on(sample, np.reshape(change.focus, (-1, 4)))
                job = sample, level.distortion, level.level
                if job not in jobs and pixels > MOST_PIXELS:
                    continue
                if job not in jobs:
                    pixels += sample.width * sample.height
                count = min(count, math.ceil(room[level.case] / (len(level.changes) - taken)))
                room[level.case] -= count
                jobs.setdefault(job, []).append((level.case, change, count))
    return jobs


def _crops(
    overview: Overview, images: DistortedImages, job: _Job, wanted: _Wanted
) -> list[tuple[Case, Crop]]:
    image, frame, size, crops = images.image(*job), images.labels(*job), (SIDE, SIDE), []
    for case, change, count in wanted:
        kinds = "lost face", "new false box"
        if change.disputed:
            kinds = f"only {overview.baseline_name}", f"only {case.curve.detector}"
        turns = zip_longest(
            ((kinds[0], box) for box in change.lost_faces),
            ((kinds[1], box) for box in change.false_boxes),
            ((_MOVED, box) for box in change.moved_faces),
        )
        for kind, box in [entry for turn in turns for entry in turn if entry][:count]:
            window = drawing.around(box).tolist()
            crop = drawing.view(image, (frame.width, frame.height), window, size)
            drawing.single_out(crop, drawing.into_view([box], window, size)[0])
            scores = []
            for boxes, own_scores, points, colour, radius in (
                (change.old_boxes, change.old_scores, change.old_points, drawing.OLD, 3),
                (change.new_boxes, change.new_scores, change.new_points, drawing.NEW, 2),
            ):
                nearest = _nearest(box, boxes)
                if nearest is not None and kind == _MOVED:
                    drawing.draw_points(
                        crop, drawing.points_into_view(points[nearest], window, size), colour, radius
                    )
                elif nearest is not None:
                    drawing.draw_boxes(crop, drawing.into_view([boxes[nearest]], window, size), colour, 2)
                scores.append("none" if nearest is None or not own_scores else f"{own_scores[nearest]:.2f}")
            has_scores = change.old_scores or change.new_scores
            crops.append(
                (
                    case,
                    Crop(
                        change.image,
                        kind,
                        _uri(crop),
                        " → ".join(scores) if has_scores else "",
                        change.disputed,
                    ),
                )
            )
    return crops


def _nearest(box: list[float], boxes: list[list[float]]) -> int | None:
    """The one that is on the same spot, and not on a neighbour in a crowd."""
    if not boxes:
        return None
    [overlaps] = iou(np.array([box]), np.array(boxes))
    return int(overlaps.argmax()) if overlaps.max() > _SAME_SPOT else None
