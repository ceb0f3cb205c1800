"""facegate.toml as frozen values."""

# ruff: noqa: E402

from ..opencv import import_opencv

import_opencv()  # everything that needs it starts from a config

from .cases import Case, Curve
from .loading import find_config, load_config
from .standard import default_config
from .values import CONFIG_NAME, AddonSettings, Config, DetectorEntry

__all__ = [
    "CONFIG_NAME",
    "AddonSettings",
    "Case",
    "Config",
    "Curve",
    "DetectorEntry",
    "default_config",
    "find_config",
    "load_config",
]
