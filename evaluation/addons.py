"""Parts that plug curves of their own into the gate.

An add-on is a folder of this package, and is switched on by the config table of its name. Its `settings.py`
has `SETTINGS`, a subclass of `config.AddonSettings`. Its `addon.py` has `ADDON`, a `gate.addon.Addon`.
"""

from importlib import import_module
from typing import Any

ADDONS = ("study",)


def addon_settings_class(name: str) -> Any:
    return import_module(f".{name}.settings", __package__).SETTINGS


def addon_class(name: str) -> Any:
    return import_module(f".{name}.addon", __package__).ADDON
