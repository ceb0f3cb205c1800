"""The dataset's faces by height, and by each attribute that the labels carry."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...config.gate import fold, group_name
from ...datasets import Sample
from ...datasets.sample import UNKNOWN
from ...metrics.bounds import Ratio
from ..records import Array, Record
from ..results import GroupRecall

HEIGHT = "face height"
SIZES = {"under 16 px": 0, "16 to 32 px": 16, "32 to 64 px": 32, "64 to 128 px": 64, "128 px and over": 128}
FEWEST_UNITS = 10
"""Fewer all get worse by chance more than once in a thousand times, and a run makes hundreds of checks."""
MOST_SHOWN = 20
"""Of an attribute's values, the most common so many are reported. All are gated."""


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

    def ratios(self, above: np.ndarray, below: np.ndarray, members: Sequence[np.ndarray]) -> Ratio:
        """Of two values per face, summed per unit: one ratio for each set of faces' indices."""
        count, units = self.unit_of_image.max() + 1, self.unit_of_image[self.image_of_face]

        def sums(values: np.ndarray) -> np.ndarray:
            rows = [np.bincount(units[faces], values[faces], count) for faces in members]
            return np.array(rows, float).reshape(-1, count)

        return Ratio(sums(above), sums(below))

    def holds_everyone(self, group: str) -> bool:
        return group in self.by_name and len(self.by_name[group].faces) == len(self.image_of_face)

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
    def by_attribute(self) -> dict[str, list[Group]]:
        """By its folded name. Faces whose value is not known are no group to compare with."""
        attributes: dict[str, list[Group]] = {}
        for group in self.groups:
            if fold(group.value) != UNKNOWN:
                attributes.setdefault(fold(group.attribute), []).append(group)
        return attributes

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
    members[HEIGHT].update({name: [] for name in SIZES})
    first_face = 0
    for sample in samples:
        sizes = np.searchsorted([*SIZES.values()], sample.faces[:, 3] - sample.faces[:, 1], side="right") - 1
        heights = [[*SIZES][size] for size in sizes]
        for attribute, values in (HEIGHT, heights), *sample.attributes.items():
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
        for value in values if attribute == HEIGHT else sorted(values, key=fold):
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
    shown = [group for group in groups.groups if group.shown and counted[group.faces].any()]
    recalls = groups.ratios(found, counted, [group.faces for group in shown])
    return [
        GroupRecall(
            attribute=group.attribute,
            value=group.value,
            faces=len(group.faces),
            recall=recall,
            baseline=None if found_before is None else found_before[group.faces].sum() / faces,
            interval=(low, high),
            too_small=group.images < FEWEST_UNITS,
            everyone=groups.holds_everyone(group.name),
        )
        for group, recall, faces, low, high in zip(
            shown, recalls.value, recalls.below.sum(axis=1), *recalls.interval(), strict=True
        )
    ]
