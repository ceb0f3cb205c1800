"""Label files, images and videos -> a `Dataset`."""

from ..config.dataset import DatasetConfig
from .formats import detect_format
from .loading import load_dataset
from .sample import Dataset, Sample

__all__ = ["Dataset", "DatasetConfig", "Sample", "detect_format", "load_dataset"]
