"""Distorted images, the cache, and the source of live detections."""

from .cache import Cache
from .images import DistortedImages
from .live import LiveSource, Position, live_source

__all__ = ["Cache", "DistortedImages", "LiveSource", "Position", "live_source"]
