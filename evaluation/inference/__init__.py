"""Distorted images, the cache, and the source of live detections."""

from .cache import Cache
from .calls import Position
from .images import DistortedImages
from .live import LiveSource, live_source

__all__ = ["Cache", "DistortedImages", "LiveSource", "Position", "live_source"]
