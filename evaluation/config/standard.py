"""The config that stands in where there is no file."""

from dataclasses import replace
from pathlib import Path

from ...distortions import CLEAN, DEFAULTS, DISTORTIONS
from .dataset import DatasetConfig
from .gate import GateConfig
from .values import CONFIG_NAME, Config


def default_config(folder: Path, dataset: DatasetConfig) -> Config:
    """The standard distortions and the default rule, with no detector yet."""
    standard = [DISTORTIONS[name] for name in DEFAULTS]
    return Config(
        path=folder / CONFIG_NAME,
        fingerprint="",
        dataset=dataset,
        detectors={},
        distortions={one.name: replace(one, levels=tuple(sorted(one.levels))) for one in (CLEAN, *standard)},
        gate=GateConfig.model_validate({}, context={"root": folder}),
        addons={},
        ladders=frozenset(DEFAULTS),
    )
