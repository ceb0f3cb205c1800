"""NIQE (Mittal, Soundararajan and Bovik 2013): how far an image's statistics are from pristine ones."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from .gaussians import fit_asymmetric, moment_planes
from .nss import LENGTH, NEIGHBOURS, normalise

BLOCK = 96

_LUMA = np.array([[0.298936021293775, 0.587043074451121, 0.114020904255103]])  # MATLAB's rgb2gray
_GAUSSIAN = cv2.getGaussianKernel(7, 7 / 6)
_BICUBIC = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256  # MATLAB's antialiased kernel for halving
_ROUNDING = 1e-9  # in grey levels: a pixel this near its local mean is equal to it
_SHARP = 0.75


@dataclass(frozen=True, eq=False)
class NiqeModel:
    """The mean (36,) and covariance (36, 36) of the features of pristine blocks."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, images: Iterable[np.ndarray]) -> NiqeModel | None:
        """A model of the sharpest blocks of each image; None with fewer than two different ones."""
        blocks = [np.empty((0, LENGTH))]
        for image in images:
            features, sharpness = block_features(image)
            blocks.append(features[sharpness > _SHARP * sharpness.max(initial=0)])
        features = np.concatenate(blocks)
        features = features[np.isfinite(features).all(axis=1)]
        if len(np.unique(features, axis=0)) < 2:
            return None
        # Few blocks leave the covariance singular, so it leans toward its diagonal by 36 blocks' worth.
        covariance, trust = np.cov(features.T), len(features) / (len(features) + LENGTH)
        return cls(features.mean(axis=0), trust * covariance + (1 - trust) * np.diag(covariance.diagonal()))

    def score(self, image: np.ndarray) -> float | None:
        """NIQE of a uint8 RGB or grey image; lower is better. None if it has no whole block with texture."""
        features, _ = block_features(image)
        whole = features[np.isfinite(features).all(axis=1)]
        if not len(whole):
            return None
        covariance = np.cov(whole.T) if len(whole) > 1 else 0
        gap = self.mean - np.nanmean(features, axis=0)
        inverse = np.linalg.pinv((self.covariance + covariance) / 2, 1e-14, hermitian=True)
        return float(np.sqrt(max(gap @ inverse @ gap, 0)))


def block_features(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(blocks, 36) features, NaN where one is undefined, and each block's mean local deviation."""
    height, width = (side - side % BLOCK for side in image.shape[:2])
    if not height or not width:
        return np.empty((0, LENGTH)), np.empty(0)
    grey = image[:height, :width].astype(np.float64, order="C")
    if grey.ndim == 3:
        grey = np.floor(cv2.transform(grey, _LUMA) + 0.5)
    half = cv2.sepFilter2D(grey, -1, _BICUBIC, _BICUBIC, anchor=(3, 3), borderType=cv2.BORDER_REFLECT)
    fine, deviation = _at_scale(grey, BLOCK)
    coarse, _ = _at_scale(np.ascontiguousarray(half[::2, ::2]), BLOCK // 2)
    return np.hstack([fine, coarse]), _blocks(deviation, BLOCK).mean(axis=(2, 3)).ravel()


def _blocks(plane: np.ndarray, size: int) -> np.ndarray:
    return plane.reshape(len(plane) // size, size, -1, size).swapaxes(1, 2)


def _at_scale(grey: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    centred, deviation = normalise(grey, _GAUSSIAN)
    centred[np.abs(centred) < _ROUNDING] = 0
    centred /= deviation + 1
    sums = []
    for row in _blocks(centred.astype(np.float32), size):
        planes = moment_planes(row)
        # Neighbours wrap around within a block, as in the authors' code.
        others = (np.roll(planes, shift, axis=(2, 3)) for shift in NEIGHBOURS)
        products = [np.einsum("pbyx,pbyx->pbx", planes, other) for other in others]
        sums.append(np.stack([planes.sum(axis=2), *products], axis=1).sum(axis=3, dtype=np.float64))
    moments = np.concatenate(sums, axis=2) / size**2
    shape, mean, left, right = fit_asymmetric(moments)
    mean[(left == 0) | (right == 0)] = left[left == 0] = right[right == 0] = np.nan
    products = np.stack([shape, mean, left, right], axis=1)[1:].reshape(16, -1)
    return np.vstack([shape[0], (left[0] + right[0]) / 2, products]).T, deviation
