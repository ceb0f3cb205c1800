"""What the module of each family of ONNX files provides."""

from collections.abc import Callable
from dataclasses import dataclass

from ..base import Detect
from .framing import Size
from .model import Model


@dataclass(frozen=True)
class Options:
    """The user's parameters, with the family's own `score` and `nms` where none were given."""

    score: float
    nms: float
    input_size: Size | None
    face_class: str | int | None
    batched: bool


@dataclass(frozen=True)
class Family:
    """Models that take the same input and lay out their outputs in the same way."""

    name: str
    score: float
    nms: float
    recognises: Callable[[Model], bool]
    """Whether what the file declares fits the family."""
    load: Callable[[Model, Options], Detect]
    """Confirms the layout on a blank image, and raises a `DetectorError` if it is another."""
    has_classes: bool = False
    """Whether `face_class` applies."""
