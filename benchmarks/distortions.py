"""Each distortion at 1024×768 against albumentations and NRTK, on one thread, with nothing reused.

Arguments name the distortions to time; without any, all are timed.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from functools import partial

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as album
import cv2
import numpy as np
from peer import PERTURBERS

from facegate.distortions import DISTORTIONS, distort
from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.threads import one_thread

FACES = np.array([[100.0, 100, 200, 220], [400, 300, 480, 400], [700, 200, 900, 450]])


def twice(value: float) -> tuple[float, float]:
    return value, value


ALBUMENTATIONS = {
    "brightness": lambda level: album.RandomBrightnessContrast((0, 0), twice(level / 50 - 1), p=1),
    "contrast": lambda level: album.RandomBrightnessContrast(twice(0.1), twice(level / 50 - 1), p=1),
    "resolution": lambda level: album.Resize(round(7.68 * level), round(10.24 * level), cv2.INTER_AREA),
    "box_blur": lambda level: album.Blur(twice(round(level * 8.96) | 1), p=1),
    "uniform_noise": lambda level: album.AdditiveNoise(
        "uniform", "per_pixel", {"ranges": [(0, level / 100)]}, p=1
    ),
    "occlusion": lambda level: album.CoarseDropout(
        twice(len(FACES)), twice(level / 100), twice(level / 100), p=1
    ),
    "gaussian_noise": lambda level: album.GaussNoise(twice(math.sqrt(level)), p=1),
    "gaussian_blur": lambda level: album.GaussianBlur(twice(2 * math.ceil(3 * level) + 1), twice(level), p=1),
    "jpeg": lambda level: album.ImageCompression("jpeg", twice(round(level)), p=1),
    "motion_blur": lambda level: album.MotionBlur(twice(level), p=1),
    "rotation": lambda level: album.Affine(rotate=twice(level), fit_output=True, p=1),
    "distance": lambda level: album.Compose(
        [
            album.Resize(round(7.68 * level), round(10.24 * level), cv2.INTER_AREA),
            album.PadIfNeeded(768, 1024, border_mode=cv2.BORDER_CONSTANT),
        ]
    ),
    "defocus": lambda level: album.Defocus(twice(level), twice(0.5), p=1),
    "greyscale": lambda level: album.ColorJitter(twice(1), twice(1), twice(1 - level / 100), twice(0), p=1),
    "webp": lambda level: album.ImageCompression("webp", twice(level), p=1),
}
WITHOUT_A_PEER = ("low_light", "face_cover", "backlight", "h264", "close_up")


def milliseconds(rivals: list[list[Callable[[], object]]]) -> list[float]:
    """Per rival, the mean over its calls of the best of seven. They take turns, to share any disturbance."""
    best = [[math.inf] * len(calls) for calls in rivals]
    for _ in range(7):
        for times, calls in zip(best, rivals, strict=True):
            for index, call in enumerate(calls):
                start = time.thread_time()
                call()
                times[index] = min(times[index], 1000 * (time.thread_time() - start))
    return [float(np.mean(times)) if times else math.inf for times in best]


def main() -> None:
    image = cv2.resize(load_dataset(DatasetConfig(name="wider-val", sample=1)).samples[0].load(), (1024, 768))
    print("| Distortion | facegate, ms | albumentations | NRTK | The faster peer ÷ facegate |")
    for name in sys.argv[1:] or [*ALBUMENTATIONS, *WITHOUT_A_PEER]:
        distortion = DISTORTIONS[name]
        changing = [level for level in distortion.levels if not distortion.is_identity(level)]
        levels = changing[1 :: len(changing) // 4]
        rivals = [[partial(distort, image, name, level, faces=FACES) for level in levels]]
        for peer in (ALBUMENTATIONS, PERTURBERS):
            rivals.append([partial(peer[name](level), image=image) for level in levels if name in peer])
        ours, *peers = milliseconds(rivals)
        cells = " | ".join(f"{value:.2f}".replace("inf", "–") for value in (ours, *peers, min(peers) / ours))
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    with one_thread():
        main()
