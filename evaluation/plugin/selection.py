"""Which tests a config has, and which levels each of them needs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pytest

from ..config import Case, Config, Curve
from ..files import slug


class Release(NamedTuple):
    detector: str


Subject = Case | Curve | Release
"""What one of the gate's tests is about."""


@dataclass
class Suite:
    """The tests of one config."""

    path: Path
    config: Config | None = None
    error: str = ""
    selected_levels: set[Case] = field(default_factory=set)
    """Those whose own tests were selected."""
    needed: list[Case] = field(default_factory=list)
    """By all the selected tests."""


def parameters(config: Config, argument: str) -> list[object]:
    """For the test that takes a `case`, a `curve` or a `release`."""
    if argument == "release":
        return [pytest.param(Release(name), id=slug(name)) for name in config.detectors]
    if argument == "curve":
        return [pytest.param(curve, id=_prefix(config, curve) + curve.id) for curve in config.matrix]
    return [pytest.param(case, id=_prefix(config, case.curve) + case.id) for case in config.cases()]


def subject_of(item: pytest.Item) -> Subject | None:
    if (
        isinstance(item, pytest.Function)
        and hasattr(item, "callspec")
        and item.get_closest_marker("facegate")
    ):
        return next((value for value in item.callspec.params.values() if isinstance(value, Subject)), None)
    return None


def cases_of(config: Config, subject: Subject) -> list[Case]:
    if isinstance(subject, Case):
        return [subject]
    if isinstance(subject, Curve):
        return config.cases(subject)
    return config.cases(*config.curves(subject.detector))


def running_order(config: Config, subject: Subject) -> tuple[int, int]:
    """Levels come first, and one detector's tests together, so that each model is loaded once."""
    detector = cases_of(config, subject)[0].curve.detector
    names = list(config.detectors)
    place = names.index(detector) if detector in names else len(names)
    return [Case, Curve, Release].index(type(subject)), place


def _prefix(config: Config, curve: Curve) -> str:
    return f"{config.addons[curve.addon].metric}-" if curve.addon else ""
