"""An image with its labels, and a set of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...detectors.base import Image

UNKNOWN = "unknown"
"""The value of an attribute that a face's label leaves blank."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One image. Sizes and boxes are those of the pixels that `load` returns.

    Boxes are float64 rows of x1, y1, x2, y2 with width x2 − x1. They are clipped to the image, rounded to
    0.01 px and sorted, so that equal labels give equal arrays whichever format they came in.
    """

    name: str
    """Path below the images folder, with forward slashes."""
    width: int
    height: int
    digest: str
    """Hex hash of whatever decides the pixels: the file's bytes, how it is shown, and its new size."""
    faces: np.ndarray
    ignored: np.ndarray
    """Regions that are neither hits nor misses."""
    load: Callable[[], Image] = field(repr=False)
    """Decodes the image anew: (height, width, 3) RGB, C-contiguous."""
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Per attribute, one value for each row of `faces`."""
    clip: str = ""
    """The name of the video that this is a frame of. Frames of one clip are not independent evidence."""
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2)))
    """(faces, K, 2), NaN where a point is not visible or not labelled. K is 0 in a set without any."""
    in_view: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    """Per face, whether it counts. One that a crop cuts or leaves out does not, and its box is unclipped."""
    focus: np.ndarray | None = None
    """The boxes that `close_up` goes by in place of `faces`."""

    def __post_init__(self) -> None:
        """Values that say nothing of any face, as the defaults do, fit every number of faces."""
        count = len(self.faces)
        if len(self.points) != count and not self.points.size:
            object.__setattr__(self, "points", np.empty((count, 0, 2)))
        if len(self.in_view) != count and self.in_view.all():
            object.__setattr__(self, "in_view", np.ones(count, bool))
        if len(self.points) != count or len(self.in_view) != count:
            raise ValueError(f"{self.name}: points and in_view need one entry for each of its {count} faces")


@dataclass(frozen=True)
class Dataset:
    """At least one image, sorted by name, and at least one face if it is labelled."""

    samples: tuple[Sample, ...]
    oddities: tuple[str, ...] = ()
    """Sentences about what loading had to interpret, such as boxes partly outside their image."""
    labelled: bool = True
    """Without labels, `faces` is empty whatever an image shows."""
