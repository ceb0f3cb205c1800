"""QualHOG's speed, as ratios of CPU time on one thread: `python benchmarks/qualhog.py`."""

import itertools
import time
import timeit
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from skimage import data, feature
from threadpoolctl import threadpool_limits

from facegate.detectors.features.gaussians import fit_asymmetric, fit_symmetric, moment_planes
from facegate.detectors.features.nss import NEIGHBOURS, normalise
from facegate.detectors.features.windows import HEIGHT, WIDTH, WindowMaps, to_grey, window_grid
from facegate.detectors.haar import Haar
from facegate.detectors.hog import QualHog
from facegate.detectors.models.classifier import Classifier

GAUSSIAN = cv2.getGaussianKernel(7, 7 / 6)


def seconds(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def plain_nss(window: np.ndarray) -> np.ndarray:
    """One window by itself, but with the scan's own quick filters and fits, to be a fair rival."""
    features = []
    for image in (window, cv2.resize(window, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)):
        centred, deviation = normalise(image.astype(np.float32), GAUSSIAN)
        pixels = centred / (deviation + 1)
        products = np.stack([pixels * np.roll(pixels, shift, (0, 1)) for shift in NEIGHBOURS])
        features.append(fit_symmetric(np.abs(pixels).mean(), np.square(pixels).mean()))
        features.append(fit_asymmetric(moment_planes(products).mean(axis=(2, 3))).T.ravel())
    return np.concatenate(features)


def score_one_by_one(grey: np.ndarray, weights: np.ndarray) -> list[float]:
    scores = []
    for top, left in itertools.product(*window_grid(grey.shape)):
        window = grey[top : top + HEIGHT, left : left + WIDTH]
        hog = feature.hog(window, cells_per_block=(2, 2))
        scores.append(np.concatenate([hog, plain_nss(window)]) @ weights)
    return scores


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    image = cv2.resize(data.astronaut()[:384], (640, 480), interpolation=cv2.INTER_CUBIC)
    grey = to_grey(image)
    weights, _ = Classifier.read(QualHog().weight_files()[0]).unscaled()

    scan = seconds(lambda: WindowMaps.of(grey).scores(weights[:, None]), 10)
    plain = seconds(lambda: score_one_by_one(grey, weights), 1)
    print(f"every window of 640×480: scan {scan * 1e3:.1f} ms, one by one {plain:.2f} s, {plain / scan:.0f}×")

    for face in (24, 32, 40, 48, 64, 80):
        detectors = QualHog(min_face=face), Haar(min_size=face)
        ours, haar = (seconds(partial(detector.load(1), image), 3) for detector in detectors)
        print(f"from {face} px: qualhog {ours * 1e3:.0f} ms, haar {haar * 1e3:.0f} ms, {haar / ours:.2f}×")


if __name__ == "__main__":
    main()
