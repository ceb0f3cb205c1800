"""Finding, reading and checking facegate.toml."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...detectors import KINDS, detector_class
from ...detectors.base import Settings
from ...distortions import CLEAN, DEFAULTS, DISTORTIONS, Chain, Distortion
from ..addons import ADDONS, addon_settings_class
from ..errors import FacegateError, nearest
from ..files import fingerprint, read_text, slug
from .chain import read_chain
from .custom_distortion import CustomConfig
from .dataset import DatasetConfig
from .gate import GateConfig
from .levels import read_levels
from .rules import check_rules
from .validation import TomlText
from .values import CONFIG_NAME, Config, DetectorEntry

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
    written = dict.fromkeys(DEFAULTS, "default") if tables.distortions is None else tables.distortions
    distortions = _distortions(text, written)
    config = Config(
        path=path,
        fingerprint=_with_step_order(settings_hash, distortions),
        dataset=text.validate(DatasetConfig, tables.dataset, ("dataset",)),
        detectors={name: _detector(text, name, table) for name, table in (tables.detectors or {}).items()},
        distortions=distortions,
        gate=text.validate(GateConfig, tables.gate or {}, ("gate",)),
        addons={
            name: text.validate(addon_settings_class(name), document[name], (name,))
            for name in ADDONS
            if name in document
        },
        ladders=frozenset(name for name, value in written.items() if _is_ladder(value)),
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


def _distortions(text: TomlText, table: dict[str, Any]) -> dict[str, Distortion]:
    if table == {}:
        cause = 'it is empty; leave it out for the papers\' nine, or set clean = "default"'
        raise text.error(("distortions",), cause)
    chosen = {"clean": CLEAN}
    for name, value in table.items():
        chosen[name] = _distortion(text, name, value)
    return chosen


def _distortion(text: TomlText, name: str, value: Any) -> Distortion:
    keys = ("distortions", name)
    if isinstance(value, dict) and "chain" in value:
        return read_chain(text, name, value)
    # A new built-in distortion must not take its name from a user's own.
    is_own = isinstance(value, dict) and name not in (CLEAN.name, *DEFAULTS)
    if name in DISTORTIONS and not is_own:
        distortion, levels = DISTORTIONS[name], value
    elif isinstance(value, dict):
        distortion = text.validate(CustomConfig, value, keys).build(name, text.path.parent)
        levels = list(distortion.levels)
    else:
        raise text.error(keys, f"unknown distortion; {nearest(name, DISTORTIONS)}")
    return replace(distortion, levels=read_levels(text, keys, levels, distortion))


def _is_ladder(value: Any) -> bool:
    if isinstance(value, dict):
        return "default" in value.get("chain", {}).values()
    return value == "default"


def _with_step_order(settings_hash: str, distortions: dict[str, Distortion]) -> str:
    """The document's fingerprint ignores the order of keys, which matters in a chain."""
    chains = {name: one.definition for name, one in distortions.items() if isinstance(one, Chain)}
    if not chains:
        return settings_hash
    return fingerprint([settings_hash, chains])


def _check_names(text: TomlText, config: Config) -> None:
    for table, names in ("detectors", config.detectors), ("distortions", config.distortions):
        folders: dict[str, str] = {}
        for name in names:
            other = folders.setdefault(slug(name).lower(), name)
            if other != name:
                cause = f"it would share its baselines with {other!r} on disks that ignore letter case"
                raise text.error((table, name), cause)
