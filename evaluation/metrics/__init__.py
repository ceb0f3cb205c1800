"""Detections and labels -> scores."""

from .cover import Cover, score_cover
from .landmarks import landmark_errors
from .summary import AREA_METRICS, METRICS, ImageScore, Summary, score_image, summarise

__all__ = [
    "AREA_METRICS",
    "METRICS",
    "Cover",
    "ImageScore",
    "Summary",
    "landmark_errors",
    "score_cover",
    "score_image",
    "summarise",
]
