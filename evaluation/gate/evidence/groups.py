"""The dataset's faces by height, and by each attribute that the labels carry."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...config.gate import fold, group_name
from ...datasets import Sample
from ...metrics.ranking import standard_error
from ..records import Array, Record
from ..results import GroupRecall

SIZES = {"under 16 px": 0, "16 to 32 px": 16, "32 to 64 px": 32, "64 to 128 px": 64, "128 px and over": 128}
FEWEST_UNITS = 10
"""Fewer all get worse by chance more than once in a thousand times, and a run makes hundreds of checks."""
MOST_SHOWN = 20
"""Of an attribute's values, the most common so many are reported. All are gated."""
_Z_95 = 1.96


class Group(Record):
    attribute: str
    value: str
    faces: Array
    """Their indices among all the dataset's faces."""
    images: int
    """On how many its faces are. A clip counts once."""
    shown: bool

    @property
    def name(self) -> str:
        return group_name(self.attribute, self.value)


class Disputes(Record):
    """Without labels: per clean image, the faces that only the reference finds, and only the candidate."""

    only_before: Array
    only_now: Array
    sure: int = 0
    """How many of the reference's boxes score in its upper half."""
    sure_missed: int = 0
    """How many of those only the reference has."""
    overlap: float = 1
    """The mean IoU of the two models' boxes of an agreed face."""


class Groups(Record):
    faces_per_image: Array
    unit_of_image: Array
    """A unit of evidence is a photograph with its copies, or all the frames of one clip."""
    groups: list[Group]
    disputes: Disputes | None = None

    def per_unit(self, per_image: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit_of_image, per_image)

    def faces(self, group: str, without: frozenset[str]) -> np.ndarray:
        """The indices of a group's faces, or with no group of all, less those of some other groups."""
        faces = self.by_name[group].faces if group else np.arange(len(self.image_of_face))
        for other in without & self.by_name.keys():
            faces = np.setdiff1d(faces, self.by_name[other].faces, assume_unique=True)
        return faces

    @cached_property
    def large(self) -> list[Group]:
        return [group for group in self.groups if group.images >= FEWEST_UNITS]

    @cached_property
    def faceless(self) -> np.ndarray:
        return self.faces_per_image == 0

    @cached_property
    def image_of_face(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.faces_per_image)), self.faces_per_image)

    @cached_property
    def by_name(self) -> dict[str, Group]:
        return {group.name: group for group in self.groups}


def group_faces(samples: Sequence[Sample]) -> Groups:
    """Spellings of a name that differ only in letter case or spacing count as the first one."""
    spellings: dict[str, str] = {}
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    members["face height"].update({name: [] for name in SIZES})
    first_face = 0
    for sample in samples:
        sizes = np.searchsorted([*SIZES.values()], sample.faces[:, 3] - sample.faces[:, 1], side="right") - 1
        heights = [[*SIZES][size] for size in sizes]
        for attribute, values in ("face height", heights), *sample.attributes.items():
            attribute = spellings.setdefault(fold(attribute), attribute)
            for face, value in enumerate(values, first_face):
                members[attribute][spellings.setdefault(group_name(attribute, value), value)].append(face)
        first_face += len(sample.faces)

    faces_per_image = np.array([len(sample.faces) for sample in samples])
    image_of_face = np.repeat(np.arange(len(samples)), faces_per_image)
    unit_of_image = _units(samples)
    groups = []
    for attribute, faces_by_value in members.items():
        values = [value for value, faces in faces_by_value.items() if faces]
        common = sorted(values, key=lambda value, sizes=faces_by_value: -len(sizes[value]))[:MOST_SHOWN]
        for value in values if attribute == "face height" else sorted(values, key=fold):
            faces = np.array(faces_by_value[value])
            images = len(np.unique(unit_of_image[image_of_face[faces]]))
            groups.append(
                Group(attribute=attribute, value=value, faces=faces, images=images, shown=value in common)
            )
    return Groups(faces_per_image=faces_per_image, unit_of_image=unit_of_image, groups=groups)


def _units(samples: Sequence[Sample]) -> np.ndarray:
    """A unit goes by its content, so that copies of a file are one. A clip goes by its first frame's."""
    first_frames: dict[str, str] = {}
    units: dict[str, int] = {}
    numbers = []
    for sample in samples:
        content = first_frames.setdefault(sample.clip, sample.digest) if sample.clip else sample.digest
        numbers.append(units.setdefault(content, len(units)))
    return np.array(numbers)


def group_recalls(
    groups: Groups, counted: np.ndarray, found: np.ndarray, found_before: np.ndarray | None
) -> list[GroupRecall]:
    """Each array has a weight per face, and may be a mean over levels."""
    recalls = []
    for group in groups.groups:
        if not group.shown:
            continue
        images = groups.image_of_face[group.faces]
        faces = np.bincount(groups.unit_of_image[images], counted[group.faces])
        if not faces.any():
            continue
        hits = np.bincount(groups.unit_of_image[images], found[group.faces])
        low, high = _interval(hits[faces > 0], faces[faces > 0])
        recalls.append(
            GroupRecall(
                attribute=group.attribute,
                value=group.value,
                faces=len(group.faces),
                recall=hits.sum() / faces.sum(),
                baseline=None if found_before is None else found_before[group.faces].sum() / faces.sum(),
                interval=(low, high),
                too_small=group.images < FEWEST_UNITS,
            )
        )
    return recalls


def _interval(hits: np.ndarray, faces: np.ndarray) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent faces as the spread between images amounts to."""
    recall = hits.sum() / faces.sum()
    variance = float(standard_error((hits - recall * faces) / faces.sum())) ** 2
    count = len(faces)
    if variance > 1e-12:
        count = min(max(recall * (1 - recall) / variance, 1), max(faces.sum(), 1))
    centre = recall + _Z_95**2 / (2 * count)
    half = _Z_95 * math.sqrt(max(recall * (1 - recall), 0) / count + _Z_95**2 / (4 * count**2))
    scale = 1 + _Z_95**2 / count
    return max((centre - half) / scale, 0), min((centre + half) / scale, 1)
