"""Labels as a distortion leaves them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...distortions import Motion
from ..datasets import Sample


def moved_labels(sample: Sample, motions: Sequence[Motion]) -> Sample:
    """The faces keep their number and order. What a crop leaves of one that it cuts is an ignore region."""
    if not motions:
        return sample
    faces, ignored, points, in_view = sample.faces, sample.ignored, sample.points, sample.in_view
    size = sample.width, sample.height
    for motion in motions:
        whole = motion.stay_whole(faces, size)
        faces, ignored, points = motion.boxes(faces), motion.boxes(ignored), motion.points(points)
        size = motion.size
        if motion.crops:
            ignored = np.vstack([ignored, faces[in_view & ~whole]]).clip(0, size * 2)
            ignored = ignored[(ignored[:, 2:] > ignored[:, :2]).all(axis=1)]
            in_view = in_view & whole
            points[((points < 0) | (points > size)).any(axis=2) | ~in_view[:, None]] = np.nan
    return replace(
        sample,
        width=size[0],
        height=size[1],
        faces=faces.round(2),
        ignored=ignored.round(2),
        points=points.round(2),
        in_view=in_view,
    )
