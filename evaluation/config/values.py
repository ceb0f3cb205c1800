"""What a config says, once it is read."""

import os
import shlex
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ...detectors import Detector
from ...detectors.base import Settings
from ...distortions import DISTORTIONS, Distortion
from ..errors import FacegateError
from .cases import Case, Curve
from .dataset import DatasetConfig
from .gate import GateConfig
from .metrics import DETECTOR_METRICS

CONFIG_NAME = "facegate.toml"


class AddonSettings(Settings):
    """The table of an add-on. Its curves are each of its models under each of its distortions."""

    metric: ClassVar[str]
    """What it measures. Its tests' ids start with this."""

    @abstractmethod
    def model_names(self) -> list[str]: ...

    @abstractmethod
    def distortion_names(self, configured: Collection[str]) -> list[str]: ...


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
    addons: dict[str, AddonSettings]
    ladders: frozenset[str]
    """The distortions whose levels are "default". Those run on until any model breaks."""
    reference: str | None = None
    """A detector that the others are compared with, in place of their baselines."""
    side_by_side: bool = False
    """Whether all the detectors are measured on the same images and, without labels, on the same faces."""
    loaded_from: Path = field(default_factory=Path.cwd, compare=False)
    """The user's working folder, which a test's fixture may later leave."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def option(self) -> str:
        """What a command needs to find this config from the user's folder, with a space before it."""
        path = os.path.relpath(self.path, self.loaded_from)
        return "" if path == CONFIG_NAME else f" --config {shlex.quote(path)}"

    @cached_property
    def matrix(self) -> dict[Curve, tuple[float, ...]]:
        """Every curve that the gate checks, with its levels."""
        if not self.detectors:
            raise FacegateError(f"{self.path}: no detector; add a table such as [detectors.candidate]")
        candidates = [detector for detector in self.detectors if detector != self.reference]
        curves = [Curve(detector, name) for detector in candidates for name in self.distortions]
        for addon, settings in self.addons.items():
            names = settings.distortion_names(self.distortions)
            curves += [Curve(model, name, addon) for model in settings.model_names() for name in names]
        return {curve: self.distortion(curve.distortion).levels for curve in curves}

    def distortion(self, name: str) -> Distortion:
        return self.distortions.get(name) or DISTORTIONS[name]

    def curves(self, detector: str, addon: str = "") -> list[Curve]:
        return [curve for curve in self.matrix if curve.detector == detector and curve.addon == addon]

    def cases(self, *curves: Curve) -> list[Case]:
        """Of these curves, or of all."""
        return [Case(curve, level) for curve in curves or self.matrix for level in self.matrix[curve]]

    def metrics(self, curve: Curve) -> tuple[str, ...]:
        if curve.addon:
            return (self.addons[curve.addon].metric,)
        return tuple(name for name, one in DETECTOR_METRICS.items() if one.match in (None, self.gate.match))
