"""Keeps training images out of a test set."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..datasets.sample import Dataset
from ..errors import FacegateError

_SIDE = 32
_GREY_LEVELS = 6  # thumbnails this close at every pixel are one picture, resized or saved anew


def refuse_shared_images(training: Dataset, test: Dataset) -> None:
    """Compares pixels, since a copy may have another name, size or file format."""
    distances, nearest = KDTree(_thumbnails(training)).query(
        _thumbnails(test), p=np.inf, distance_upper_bound=_GREY_LEVELS
    )
    shared = np.flatnonzero(np.isfinite(distances))
    if len(shared):
        pairs = [
            f"\n  {test.samples[index].name} is {training.samples[np.take(nearest, index)].name}"
            for index in shared[:10]
        ]
        raise FacegateError(
            f"the test set shares {len(shared)} of its {len(test.samples)} images with the training set, "
            f"which would flatter the models; leave them out of one of the two:{''.join(pairs)}"
        )


def _thumbnails(dataset: Dataset) -> np.ndarray:
    greys = (cv2.cvtColor(sample.load(), cv2.COLOR_RGB2GRAY) for sample in dataset.samples)
    return np.array(
        [cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).ravel() for grey in greys]
    )
