"""facegate.toml as frozen values."""

from .cases import Case, Curve
from .loading import CONFIG_NAME, find_config, load_config
from .values import AddonSettings, Config, DetectorEntry

__all__ = [
    "CONFIG_NAME",
    "AddonSettings",
    "Case",
    "Config",
    "Curve",
    "DetectorEntry",
    "find_config",
    "load_config",
]
