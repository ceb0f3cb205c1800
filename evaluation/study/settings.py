"""The [study] table."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ...detectors.base import ConfigPath
from ...detectors.models import SHIPPED
from ..config import AddonSettings, Config
from ..errors import FacegateError
from .plan import LABELS, MODEL_NAMES


class StudyConfig(AddonSettings):
    metric: ClassVar[str] = "aupr"

    niqe: Annotated[Literal["live", "fit"] | ConfigPath, Field(union_mode="left_to_right")] = "live"
    """The authors' pristine model, one fitted to the dataset's clean images, or a .mat or .npz file."""
    models: ConfigPath | None = None
    """A folder that `facegate train` wrote. By default, the four shipped models."""
    min_face: Annotated[float, Field(gt=0)] = 64
    """Faces less tall than this are neither positives nor negatives."""
    stride: Annotated[int, Field(gt=0, multiple_of=8)] = 48
    """Pixels between the face-free windows that are the negatives of a test set."""

    def model_names(self) -> list[str]:
        return list(model_files(self))

    def distortion_names(self, configured: Collection[str]) -> list[str]:
        """Those of the paper's that the config has, or else all three."""
        return ["clean", *([name for name in configured if name in LABELS] or LABELS)]


SETTINGS = StudyConfig


def study_settings(config: Config) -> StudyConfig | None:
    settings = config.addons.get("study")
    return settings if isinstance(settings, StudyConfig) else None


def model_files(config: StudyConfig) -> dict[str, Path]:
    """Each model's file by its name, such as QualHOG-All. Reads none of them."""
    folder = config.models or SHIPPED
    files = {name: file for name in MODEL_NAMES if (file := folder / f"{name}.npz").is_file()}
    if not files:
        raise FacegateError(f"[study] models: {folder} holds no model; `facegate train` writes them")
    return files
