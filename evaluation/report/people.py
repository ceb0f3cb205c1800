"""For whom a detector works: the gaps between groups, and the faces to label or train on next."""

from collections.abc import Sequence
from typing import NamedTuple

from ..chart import Table
from ..gate.evidence.groups import HEIGHT
from ..gate.outcome import change_sentence
from ..gate.profiles import Box, Gap, Profile
from ..phrases import listed
from .overview import Overview

NEVER_FOUND, MISSED_WHEN_CLEAN, LOST_FIRST = "never found", "missed when clean", "lost first"
NOT_LABELLED = "not labelled"


class ListedFace(NamedTuple):
    kind: str
    image: str
    size: tuple[int, int]
    box: Box
    groups: Sequence[str] = ()
    distortion: str | None = None
    level: float | None = None
    scores: tuple[float | None, float | None] = None, None


def gap_sentences(overview: Overview, profile: Profile) -> list[str]:
    """One for each attribute, the largest gap first. That by face height is no news, and comes last."""
    largest: dict[str, Gap] = {}
    for gap in sorted(profile.gaps, key=lambda gap: (gap.attribute == HEIGHT, -gap.gap.value)):
        largest.setdefault(gap.attribute, gap)
    sentences = []
    for gap in largest.values():
        sentence = (
            f"{overview.wording.place(gap.distortion)}, it finds {gap.low.recall:.1%} of "
            f'"{gap.attribute}: {gap.low.value}" and {gap.high.recall:.1%} of "{gap.high.value}".'
        )
        if gap.like_size:
            left = change_sentence(gap.like_size.value, gap.like_size.interval)
            sentence += f" Among faces of like size, the gap is {left}."
        elif gap.attribute != HEIGHT:
            sentence += " The two have too few faces of like size to tell that from their sizes."
        sentences.append(sentence)
    if others := [name for name in profile.attributes if name not in largest]:
        sentences.append(f"These images show no sure gap by {listed(others)}, which does not rule one out.")
    return sentences


def gap_table(profile: Profile) -> Table:
    rows = []
    for gap in profile.gaps:
        like_size = None if gap.attribute == HEIGHT else "too few to tell"
        rows.append(
            [
                f"{gap.attribute}, {gap.distortion}",
                *(f"{group.value}: {group.recall:.1%}" for group in (gap.low, gap.high)),
                change_sentence(gap.gap.value, gap.gap.interval),
                change_sentence(gap.like_size.value, gap.like_size.interval) if gap.like_size else like_size,
            ]
        )
    columns = ["Attribute, distortion", "Lower", "Higher", "Gap", "Among faces of like size"]
    note = "Recalls are means over a distortion's levels, and intervals have 95% confidence."
    return Table("gaps", f"The largest sure gaps of {profile.detector}", columns, rows, note)


def gaps_table(overview: Overview) -> Table:
    rows = []
    for profile in overview.results.profiles:
        for gap in profile.gaps:
            row = [profile.detector, gap.attribute, gap.distortion]
            row += [gap.low.value, gap.low.recall, gap.high.value, gap.high.recall]
            for difference in gap.gap, gap.like_size:
                row += [difference.value, *difference.interval] if difference else [None] * 3
            rows.append(row)
    columns = ["detector", "attribute", "distortion", "lower", "lower_recall", "higher", "higher_recall"]
    columns += [f"{name}{end}" for name in ("gap", "like_size_gap") for end in ("", "_from", "_to")]
    return Table("gaps", "", columns, rows)


def listed_faces(overview: Overview, profile: Profile) -> list[ListedFace]:
    kinds = {None: NEVER_FOUND, "clean": MISSED_WHEN_CLEAN}
    faces = [
        ListedFace(
            kinds.get(one.distortion, LOST_FIRST),
            one.image,
            one.size,
            one.box,
            one.groups,
            one.distortion,
            one.level,
        )
        for one in profile.hard_faces
    ]
    clean = overview.clean(profile.detector)
    return faces + [
        ListedFace(NOT_LABELLED, one.image, one.size, one.box, scores=one.scores)
        for one in (clean.unlabelled if clean else ())
    ]


def faces_table(overview: Overview) -> Table:
    rows = [
        [
            profile.detector,
            face.kind,
            face.image,
            *face.box,
            *face.size,
            "; ".join(face.groups),
            face.distortion,
            face.level,
            *face.scores,
        ]
        for profile in overview.results.profiles
        for face in listed_faces(overview, profile)
    ]
    columns = ["detector", "kind", "image", "x1", "y1", "x2", "y2", "image_width", "image_height", "groups"]
    return Table("faces", "", [*columns, "distortion", "level", "baseline_score", "score"], rows)
