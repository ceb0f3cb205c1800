"""Choosing weight files, and saying plainly when they cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .base import DetectorError


def existing(path: Path) -> Path:
    if not path.is_file():
        raise DetectorError(f"There is no file {path}. Put the weights there, or correct `weights`.")
    return path


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Each parser has its own kinds of exception for a bad file; turn them all into one that names it."""
    try:
        yield
    except DetectorError:
        raise
    except Exception as error:
        raise DetectorError(
            f"{path} is damaged, or is not {expected}. Replace it, or correct `weights`.\n"
            f"Cause: {type(error).__name__}: {str(error).strip()}"
        ) from error


def finite(outputs: list[np.ndarray], path: Path) -> list[np.ndarray]:
    """A NaN score passes no threshold, so without this a broken network would just find no face."""
    if not all(np.isfinite(output).all() for output in outputs):
        raise DetectorError(f"The network in {path} gave NaN or infinity. Its weights are damaged.")
    return outputs
