"""Finding, reading and checking facegate.toml."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...detectors import KINDS, detector_class
from ...detectors.base import Settings
from ...distortions import CLEAN, DEFAULTS, DISTORTIONS, Distortion
from ..addons import ADDONS, addon_settings_class
from ..errors import FacegateError, nearest
from ..files import fingerprint, read_text, slug
from .cases import plain_level
from .custom_distortion import CustomConfig
from .dataset import DatasetConfig
from .gate import GateConfig
from .rules import check_rules
from .validation import Keys, TomlText
from .values import Config, DetectorEntry

CONFIG_NAME = "facegate.toml"
MAX_CONFIG_BYTES = 1_000_000


class _Tables(Settings):
    dataset: dict[str, Any]
    detectors: dict[str, dict[str, Any]] | None = None
    distortions: dict[str, Any] | None = None
    gate: dict[str, Any] | None = None


def find_config(start: Path) -> Path:
    """The nearest facegate.toml in `start` or above it."""
    for folder in (start.absolute(), *start.absolute().parents):
        if (folder / CONFIG_NAME).is_file():
            return folder / CONFIG_NAME
    raise FacegateError(f"no {CONFIG_NAME} in {start.absolute()} or above it; `facegate init` writes one")


def load_config(path: str | Path) -> Config:
    """Read and check a config. Neither the dataset nor any model is opened."""
    path = Path(path).absolute()
    if path.is_file() and path.stat().st_size > MAX_CONFIG_BYTES:
        raise FacegateError(f"{path}: a config may have at most {MAX_CONFIG_BYTES:,} bytes")
    text = TomlText(path, read_text(path))
    document, settings_hash = _parse(text)
    known = [*_Tables.model_fields, *ADDONS]
    for key in document:
        if key in GateConfig.model_fields:
            raise text.error((key,), "unknown key here; it belongs under [gate]")
        if key not in known:
            raise text.error((key,), f"unknown key; {nearest(key, known)}")
    tables = text.validate(_Tables, {key: document[key] for key in document if key not in ADDONS}, ())
    config = Config(
        path=path,
        fingerprint=settings_hash,
        dataset=text.validate(DatasetConfig, tables.dataset, ("dataset",)),
        detectors={name: _detector(text, name, table) for name, table in (tables.detectors or {}).items()},
        distortions=_distortions(text, tables.distortions),
        gate=text.validate(GateConfig, tables.gate or {}, ("gate",)),
        addons={
            name: text.validate(addon_settings_class(name), document[name], (name,))
            for name in ADDONS
            if name in document
        },
    )
    _check_names(text, config)
    check_rules(text, config)
    return config


def _parse(text: TomlText) -> tuple[dict[str, Any], str]:
    """The document and its fingerprint."""
    try:
        document = tomllib.loads(text.text)
        return document, fingerprint(document)
    except tomllib.TOMLDecodeError as error:
        cause = f"not valid TOML: {error}"
        if "\\" in text.text:
            cause += "; write Windows paths with / or in 'single quotes'"
    except RecursionError:
        cause = "its values are nested too deeply"
    except TypeError:
        cause = "dates and times must be in quotes"
    raise FacegateError(f"{text.path}: {cause}")


def _detector(text: TomlText, name: str, table: dict[str, Any]) -> DetectorEntry:
    table = dict(table)
    kind = table.pop("kind", None)
    if not isinstance(kind, str) or kind not in KINDS:
        cause = f"{kind!r} is not known" if kind else f"this key is needed, and the table has {[*table]}"
        raise text.error(("detectors", name, "kind"), f"{cause}; {nearest(kind or '', KINDS)}")
    return DetectorEntry(kind, table, text.validate(detector_class(kind), table, ("detectors", name)))


def _distortions(text: TomlText, table: dict[str, Any] | None) -> dict[str, Distortion]:
    if table == {}:
        cause = 'it is empty; leave it out for the papers\' nine, or set clean = "default"'
        raise text.error(("distortions",), cause)
    chosen = {"clean": CLEAN}
    for name, value in (table or dict.fromkeys(DEFAULTS, "default")).items():
        keys = ("distortions", name)
        if name in DISTORTIONS:
            distortion = DISTORTIONS[name]
            levels = list(distortion.levels) if value == "default" else value
        elif isinstance(value, dict):
            distortion = text.validate(CustomConfig, value, keys).build(name, text.path.parent)
            levels = list(distortion.levels)
        else:
            raise text.error(keys, f"unknown distortion; {nearest(name, DISTORTIONS)}")
        chosen[name] = replace(distortion, levels=_levels(text, keys, levels, distortion))
    return chosen


def _levels(text: TomlText, keys: Keys, levels: Any, distortion: Distortion) -> tuple[float, ...]:
    if not isinstance(levels, list) or not levels:
        example = list(distortion.levels[:3])
        cause = f'{levels!r:.60} is not valid: write "default" or a list of levels, such as {example}'
        if isinstance(levels, dict):
            cause += "; your own `call` needs a name of its own"
        raise text.error(keys, cause)
    low, high = distortion.bounds
    for level in levels:
        if type(level) not in (int, float) or not low <= level <= high:
            raise text.error(keys, f"{level!r:.60} is not valid: levels are numbers from {low} to {high}")
    return tuple(sorted({plain_level(level) for level in levels}))


def _check_names(text: TomlText, config: Config) -> None:
    for table, names in ("detectors", config.detectors), ("distortions", config.distortions):
        folders: dict[str, str] = {}
        for name in names:
            other = folders.setdefault(slug(name).lower(), name)
            if other != name:
                cause = f"it would share its baselines with {other!r} on disks that ignore letter case"
                raise text.error((table, name), cause)
