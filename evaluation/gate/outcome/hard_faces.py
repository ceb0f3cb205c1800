"""The faces to label or train on next: those that a detector never finds, or loses before the others."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..evidence import Survey
from ..evidence.unlabelled import MOST_LISTED
from ..profiles import HardFace, Level
from .working_range import kept

_STILL_WORKS = 0.5
"""Past the breaking point most faces are gone, and it says nothing of one that it is."""


class HardFaces(NamedTuple):
    listed: list[HardFace]
    """Those never found, those missed only when clean, and those lost first: of each the worst so many."""
    never_found: int


def hard_faces(survey: Survey) -> HardFaces:
    clean, groups = survey.clean, survey.groups
    ever = np.logical_or.reduce([hits.found for curve in survey.curves.values() for _, hits in curve.levels])
    by_height = np.argsort(-survey.faces.heights, kind="stable")
    missed = by_height[(clean.counted & ~clean.found)[by_height]]
    never = missed[~ever[missed]]
    places: list[tuple[int, str | None, Level | None]] = [(face, None, None) for face in never[:MOST_LISTED]]
    places += [(face, "clean", 0) for face in missed[ever[missed]][:MOST_LISTED]]
    places += _lost_first(survey)

    names, wanted = defaultdict(list), np.zeros(len(ever), bool)
    wanted[[face for face, _, _ in places]] = True
    for group in groups.groups:
        for face in group.faces[wanted[group.faces]].tolist():
            names[face].append(f"{group.attribute}: {group.value}")
    listed = [
        HardFace(
            image=survey.faces.names[groups.image_of_face[face]],
            size=survey.faces.sizes[groups.image_of_face[face]],
            box=survey.faces.boxes[face].round(1).tolist(),
            groups=names[face],
            distortion=distortion,
            level=level,
        )
        for face, distortion, level in places
    ]
    return HardFaces(listed, len(never))


def _lost_first(survey: Survey) -> list[tuple[int, str, Level]]:
    """A face goes at the level from which it stays lost, and the sooner the more of the others are left."""
    left = np.zeros(len(survey.clean.found))
    places: dict[int, tuple[int, str, Level]] = {}
    for name, curve in survey.curves.items():
        levels = dict(curve.levels)
        for side in curve.sides:
            stays_lost = survey.clean.found.copy()
            for level in reversed(side):
                hits = levels[level]
                stays_lost &= ~hits.found
                share = kept(survey, hits).value.item()
                sooner = stays_lost & hits.counted & (share >= np.maximum(left, _STILL_WORKS))
                left[sooner] = share
                places |= {face: (face, name, level) for face in np.flatnonzero(sooner).tolist()}
    return [places[face] for face in sorted(places, key=lambda face: (-left[face], face))[:MOST_LISTED]]
