"""The files of WIDER's evaluation tools that say which faces count as easy, medium and hard."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import FacegateError
from ..files import read_bytes
from .oddities import Oddities
from .selection import NameIndex

SETTINGS = ("easy", "medium", "hard")


def read_masks(
    folder: Path, faces: Mapping[str, np.ndarray], oddities: Oddities
) -> dict[str, list[np.ndarray]]:
    """Per setting and image, which rows of `faces` count.

    A mask goes by position in the official labels, so `faces` is checked against the boxes saved with it.
    """
    masks = {}
    for setting in SETTINGS:
        path = folder / f"wider_{setting}_val.mat"
        official = _read(path)
        index = NameIndex(set(official))
        masks[setting] = []
        for name, boxes in faces.items():
            key = index.get(name, str(path))
            if key is None or key not in official:
                raise FacegateError(f"{path} has no image {name}; the masks are for WIDER's validation set")
            origins, counted = official.pop(key)
            if origins.shape != boxes[:, :2].shape or (np.abs(origins - boxes[:, :2]) > 1).any():
                raise FacegateError(f"{path}: the labels of {name} are not the official ones, in their order")
            masks[setting].append(counted)
        if not any(counted.any() for counted in masks[setting]):
            raise FacegateError(f"none of the labelled faces is in WIDER's {setting} setting")
        if official and setting == SETTINGS[-1]:
            kind = "Validation images missing from the labels, so these are not the official figures"
            oddities.add(kind, next(iter(official)), len(official))
    return masks


def _read(path: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Per image, each face's x and y, and whether it counts."""
    from scipy.io import loadmat

    data = read_bytes(path)
    variables = ("event_list", "file_list", "face_bbx_list", "gt_list")
    images = {}
    try:
        file = loadmat(io.BytesIO(data), variable_names=variables)
        for event, *per_image in zip(*(file[variable].ravel() for variable in variables), strict=True):
            for name, boxes, numbers in zip(*(cells.ravel() for cells in per_image), strict=True):
                counted = np.zeros(len(boxes), bool)
                counted[numbers.ravel().astype(int) - 1] = True
                images[f"{event.item()}/{name.item()}"] = boxes.reshape(-1, 4)[:, :2].astype(float), counted
    except Exception as error:  # SciPy raises many kinds for a damaged file
        raise FacegateError(f"{path} is not one of WIDER's mask files: {error!r}") from None
    return images
