"""facegate.toml."""

import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..detectors import KINDS, Detector, detector_class
from ..detectors.base import Settings
from ..distortions import CLEAN, DEFAULTS, DISTORTIONS, Distortion
from .custom_distortion import CustomConfig
from .datasets import DatasetConfig
from .datasets.text import read_text
from .errors import FacegateError, nearest
from .files import fingerprint, slug
from .gate.cases import Case, Curve, plain_level
from .gate.settings import GateConfig, Requirement
from .study import model_files
from .study.settings import StudyConfig
from .validation import Source

CONFIG_NAME = "facegate.toml"
STUDY_DISTORTIONS = ("gaussian_noise", "gaussian_blur", "jpeg")
MAX_CONFIG_BYTES = 1_000_000


class _Tables(Settings):
    dataset: dict[str, Any]
    detectors: dict[str, dict[str, Any]] | None = None
    distortions: dict[str, Any] | None = None
    gate: dict[str, Any] | None = None
    study: dict[str, Any] | None = None


@dataclass(frozen=True)
class DetectorEntry:
    kind: str
    table: dict[str, Any]
    """Its keys as written, without `kind`."""
    settings: Detector


@dataclass(frozen=True)
class Config:
    path: Path
    fingerprint: str
    """Of the settings, whatever their layout and comments."""
    dataset: DatasetConfig
    detectors: dict[str, DetectorEntry]
    distortions: dict[str, Distortion]
    """With the configured levels, ascending. `clean` comes first."""
    gate: GateConfig
    study: StudyConfig | None

    @property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def matrix(self) -> dict[Curve, tuple[float, ...]]:
        """Every curve that the gate checks, with its levels."""
        if not self.detectors:
            raise FacegateError(f"{self.path}: no detector; add a table such as [detectors.candidate]")
        matrix = {
            Curve(detector, name): distortion.levels
            for detector in self.detectors
            for name, distortion in self.distortions.items()
        }
        if self.study:
            studied = [name for name in self.distortions if name in STUDY_DISTORTIONS] or STUDY_DISTORTIONS
            for model in model_files(self.study):
                matrix |= {
                    Curve(model, name, True): self.distortion(name).levels for name in ("clean", *studied)
                }
        return matrix

    def distortion(self, name: str) -> Distortion:
        return self.distortions.get(name) or DISTORTIONS[name]

    def cases(self, curve: Curve | None = None) -> list[Case]:
        curves = self.matrix if curve is None else [curve]
        return [Case(curve, level) for curve in curves for level in self.matrix[curve]]

    def requirements(self, case: Case) -> list[Requirement]:
        detector, distortion, study = case.curve
        return [
            rule
            for rule in self.gate.require
            if rule.covers(detector, distortion)
            and rule.level in (None, case.level)
            and (rule.metric == "aupr") == study
        ]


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
    source = Source(path, read_text(path))
    try:
        document = tomllib.loads(source.text)
        settings_hash = fingerprint(document)
    except tomllib.TOMLDecodeError as error:
        hint = "; write Windows paths with / or in 'single quotes'" * ("\\" in source.text)
        raise FacegateError(f"{path}: not valid TOML: {error}{hint}") from None
    except RecursionError:
        raise FacegateError(f"{path}: its values are nested too deeply") from None
    except TypeError:
        raise FacegateError(f"{path}: dates and times must be in quotes") from None
    for key in document.keys() & GateConfig.model_fields:
        raise source.error((key,), "unknown key here; it belongs under [gate]")
    tables = source.validate(_Tables, document, ())
    config = Config(
        path,
        settings_hash,
        source.validate(DatasetConfig, tables.dataset, ("dataset",)),
        {name: _detector(source, name, table) for name, table in (tables.detectors or {}).items()},
        _distortions(source, tables.distortions),
        source.validate(GateConfig, tables.gate or {}, ("gate",)),
        None if tables.study is None else source.validate(StudyConfig, tables.study, ("study",)),
    )
    _check_names(source, config)
    _check_rules(source, config)
    return config


def _detector(source: Source, name: str, table: dict[str, Any]) -> DetectorEntry:
    table = dict(table)
    kind = table.pop("kind", None)
    if not isinstance(kind, str) or kind not in KINDS:
        cause = f"{kind!r} is not known" if kind else f"this key is needed, and the table has {[*table]}"
        raise source.error(("detectors", name, "kind"), f"{cause}; {nearest(kind or '', KINDS)}")
    return DetectorEntry(kind, table, source.validate(detector_class(kind), table, ("detectors", name)))


def _distortions(source: Source, table: dict[str, Any] | None) -> dict[str, Distortion]:
    if table == {}:
        raise source.error(
            ("distortions",), 'it is empty; leave it out for the papers\' nine, or set clean = "default"'
        )
    chosen = {"clean": CLEAN}
    for name, value in (table or dict.fromkeys(DEFAULTS, "default")).items():
        keys = ("distortions", name)
        if isinstance(value, dict) and name not in DISTORTIONS:
            distortion = source.validate(CustomConfig, value, keys).build(name, source.path.parent)
            value = "default"
        elif name in DISTORTIONS:
            distortion = DISTORTIONS[name]
        else:
            raise source.error(keys, f"unknown distortion; {nearest(name, DISTORTIONS)}")
        levels = list(distortion.levels) if value == "default" else value
        if not isinstance(levels, list) or not levels:
            example = list(distortion.levels[:3])
            cause = f'{value!r:.60} is not valid: write "default" or a list of levels, such as {example}'
            raise source.error(
                keys, cause + "; your own `call` needs a name of its own" * isinstance(value, dict)
            )
        low, high = distortion.bounds
        for level in levels:
            if type(level) not in (int, float) or not low <= level <= high:
                raise source.error(
                    keys, f"{level!r:.60} is not valid: levels are numbers from {low} to {high}"
                )
        chosen[name] = replace(distortion, levels=tuple(sorted({plain_level(level) for level in levels})))
    return chosen


def _check_names(source: Source, config: Config) -> None:
    for table, names in ("detectors", config.detectors), ("distortions", config.distortions):
        folders: dict[str, str] = {}
        for name in names:
            if (other := folders.setdefault(slug(name).lower(), name)) != name:
                cause = f"it would share its baselines with {other!r} on disks that ignore letter case"
                raise source.error((table, name), cause)


def _check_rules(source: Source, config: Config) -> None:
    """A rule that applies to nothing would pass without having been checked."""
    for table, rules in ("limits", config.gate.limits), ("require", config.gate.require):
        for index, rule in enumerate(rules):
            keys = ("gate", table, index)
            curves = [
                curve
                for curve in config.matrix
                if rule.metric is None or curve.study == (rule.metric == "aupr")
            ]
            if not curves:
                raise source.error((*keys, "metric"), "'aupr' needs a [study] table")
            for key in "detector", "distortion":
                known = dict.fromkeys(getattr(curve, key) for curve in curves)
                if (name := getattr(rule, key)) is not None and name not in known:
                    raise source.error((*keys, key), f"{name!r} is not in this suite; {nearest(name, known)}")
                curves = [curve for curve in curves if name in (None, getattr(curve, key))]
            if not isinstance(rule, Requirement):
                continue
            if rule.at_least is None and rule.at_most is None:
                raise source.error(keys, "it needs at_least or at_most")
            if rule.level is not None and rule.distortion is None:
                raise source.error((*keys, "level"), "a level needs a distortion")
            levels = config.matrix[curves[0]]
            if (wanted := rule.level) is not None and wanted not in levels:
                closest = min(levels, key=lambda level, wanted=wanted: abs(level - wanted))
                cause = f"{rule.distortion} is not run at {wanted:g}; did you mean {closest}?"
                raise source.error((*keys, "level"), cause)
