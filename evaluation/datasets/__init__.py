"""Label files and image folders -> a `Dataset`. Each format is the `read` of the module of its name."""

from ..config.dataset import DatasetConfig
from .loading import load_dataset
from .sample import Dataset, Sample

__all__ = ["Dataset", "DatasetConfig", "Sample", "load_dataset"]
