"""The part of results.json that describes one detector by itself: where it works, and for whom."""

from typing import Any

from pydantic import Field

from .records import Record

Level = int | float
Box = list[float]
KEPT_SHARE = 0.9
"""Of its clean recall, which a detector keeps in its working range unless the config names a recall."""


class Edge(Record):
    """How far a detector holds out from the mildest level in one direction."""

    sure: Level | None
    """The harshest level up to which it surely meets the mark."""
    likely: Level | None
    """The harshest up to which the estimates do. Between the two, the images are too few to tell."""
    fails: Level | None
    """The one after that. None if the levels end first."""


class Span(Record):
    """The working range under one distortion. It has no ends if no level surely meets the mark."""

    distortion: str
    low: Level | None
    high: Level | None
    edges: list[Edge]


class GroupShare(Record):
    value: str
    recall: float


class Difference(Record):
    value: float
    interval: tuple[float, float]
    """With 95% confidence."""


class Gap(Record):
    """The largest sure difference in recall between two of an attribute's groups, as a mean over a curve."""

    attribute: str
    distortion: str
    low: GroupShare
    high: GroupShare
    gap: Difference
    like_size: Difference | None = None
    """What is left of it among faces of like height. None if the two groups have too few such faces."""


class HardFace(Record):
    image: str
    size: tuple[int, int]
    """The image's, in the pixels that `box` is in."""
    box: Box
    groups: list[str]
    distortion: str | None = None
    """With `level`, where it goes first. None for a face that is never found."""
    level: Level | None = None


class Profile(Record):
    detector: str
    identity: dict[str, Any]
    clean_recall: float
    false_boxes: float
    """Per clean image."""
    lowest_score: float | None
    named_recall: float | None
    spans: list[Span]
    least_face: int | None
    """The least height in px at which it surely meets the mark on clean images."""
    likely_face: int | None
    """The least at which the estimates do."""
    smallest_face: int | None
    """In the dataset. None without labels, where a face that is too small to be found is not known."""
    attributes: list[str] = Field(default_factory=list)
    """Those whose groups were compared."""
    gaps: list[Gap] = Field(default_factory=list)
    hard_faces: list[HardFace] = Field(default_factory=list)
    never_found: int = 0
    """All of them. `hard_faces` holds the largest."""

    @property
    def mark(self) -> float:
        return self.named_recall or KEPT_SHARE * self.clean_recall
