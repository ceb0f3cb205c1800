"""Detections and labels -> scores."""

from .summary import AREA_METRICS, METRICS, ImageScore, Summary, score_image, summarise

__all__ = ["AREA_METRICS", "METRICS", "ImageScore", "Summary", "score_image", "summarise"]
