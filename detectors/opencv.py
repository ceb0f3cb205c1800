"""The parts of OpenCV 4 that OpenCV 5 no longer has."""

import cv2

from .base import DetectorError


def require_opencv_4(part: str, user: str) -> None:
    if not hasattr(cv2, part):
        raise DetectorError(
            f"{user} needs OpenCV 4: this OpenCV, {cv2.__version__}, has no {part}. "
            "Install facegate in an environment of its own, or put 'opencv-python<5' in this wheel's place."
        )
