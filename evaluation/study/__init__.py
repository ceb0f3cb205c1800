"""The study of Gunasekar, Ghosh and Bovik: AUPR of window classifiers against distortion and NIQE.

Only the settings load with the package. The rest needs SciPy and OpenCV, and is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .settings import StudyConfig, model_files

if TYPE_CHECKING:
    from .measure import Study
    from .outputs import study_outputs
    from .recall import recall_against_niqe
    from .scores import LevelScores

_LAZY = {
    "Study": "measure",
    "LevelScores": "scores",
    "study_outputs": "outputs",
    "recall_against_niqe": "recall",
}

__all__ = ["LevelScores", "Study", "StudyConfig", "model_files", "recall_against_niqe", "study_outputs"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LAZY[name]}", __name__), name)
