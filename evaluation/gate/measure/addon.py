"""What an add-on gives the gate. `addons.py` says how one is found."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ...config import Case, Config
from ...inference import Cache, DistortedImages
from ...metrics import ImageScore
from ..evidence import Evidence
from ..results import CurveResult, LevelResult, Results


class AddonLevel(NamedTuple):
    metrics: dict[str, float]
    details: bytes
    """What its baseline keeps, and `compare` takes."""
    attachment: bytes
    """What `extend` gets."""


class Addon(Protocol):
    def __init__(self, config: Config, images: DistortedImages, cache: Cache) -> None: ...

    def identity(self, model: str) -> dict[str, Any]:
        """As `Identity.description`."""
        ...

    def definition(self) -> dict[str, Any]:
        """Of its measurement. Under another one, a baseline is not comparable."""
        ...

    def measure(self, case: Case) -> AddonLevel: ...

    def compare(self, before: bytes, now: bytes) -> Evidence:
        """Both are from the same dataset."""
        ...

    def rate_images(self, case: Case, scores: Mapping[str, ImageScore]) -> list[tuple[float, int, int]]:
        """`LevelResult.quality` for a detector's level, given its scores by image name."""
        ...

    @staticmethod
    def extend(
        results: Results,
        config: Config,
        levels: Sequence[LevelResult],
        curves: Sequence[CurveResult],
        attachments: Mapping[Case, bytes],
    ) -> Results:
        """The results, with its own levels, curves, figures and tables."""
        ...
