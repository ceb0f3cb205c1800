"""A user's own function or class."""

import glob
import reprlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from .base import Detect, Detector, DetectorError, Image
from .boxes import around, no_boxes
from .user_code import Call, describe, import_callable

Layout = Literal["xyxy", "xywh", "cxcywh", "yxyx"]
_EXPECTED = "N rows of 4 coordinates and an optional score, or None"


class Python(Detector):
    call: Call
    params: dict[str, Any] = Field(default_factory=dict)
    files: list[str] | None = None
    """Files, folders or patterns that the result depends on. Listing them switches the cache on."""
    color: Literal["rgb", "bgr"] = "rgb"
    boxes: Layout = "xyxy"
    normalized: bool = False
    """Whether coordinates are fractions of the image's sides."""
    _folder: Path = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        self._folder = Path((context or {}).get("root", "")).absolute()

    def weight_files(self) -> list[Path]:
        found = []
        for entry in self.files or []:
            named = self._folder / Path(entry.replace("\\", "/")).expanduser()
            pattern = entry if not named.exists() else glob.escape(str(named)) + "/**" * named.is_dir()
            matches = glob.glob(pattern, root_dir=self._folder, recursive=True, include_hidden=True)
            paths = [self._folder / match for match in sorted(matches) if "__pycache__" not in match]
            if not (paths := [path for path in paths if path.is_file()]):
                raise DetectorError(f"`files` lists {entry!r}, but there is no such file in {self._folder}")
            found += paths
        return found

    def load(self, threads: int | None = None) -> Detect:
        target = import_callable(self.call, self._folder)
        try:
            function = target(**self.params) if isinstance(target, type) else partial(target, **self.params)
        except Exception as error:
            raise DetectorError(f"building {self.call!r} raised {describe(error)}") from error
        if not callable(function):
            raise DetectorError(f"the class {self.call!r} needs a __call__(self, image) method")

        def detect(image: Image) -> np.ndarray:
            if self.color == "bgr":
                import cv2

                own = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
            else:
                own = image.copy()
            rows = corners(_rows(function(own)), self.boxes, self.normalized, image)
            if len(inverted := rows[(rows[:, 2:4] < rows[:, :2]).any(axis=1), :4]):
                hint = '; if its boxes are x, y, width, height, set boxes = "xywh"' * (self.boxes == "xyxy")
                raise DetectorError(f"returned a box of negative size, {inverted[0].round(2).tolist()}{hint}")
            return rows

        return detect


def corners(rows: np.ndarray, layout: Layout, normalized: bool, image: Image) -> np.ndarray:
    """Rows in any layout as x1, y1, x2, y2, score in pixels."""
    rows = rows[:, [1, 0, 3, 2, 4]] if layout == "yxyx" else rows.copy()
    if layout == "xywh":
        rows[:, 2:4] += rows[:, :2]
    elif layout == "cxcywh":
        rows[:, :4] = around(rows[:, :2], rows[:, 2:4])
    if normalized:
        rows[:, :4] *= image.shape[1::-1] * 2
    return rows


def _rows(result: Any) -> np.ndarray:
    """A new (N, 5) array. Nothing but None or an empty sequence is taken for "no face"."""
    if result is None:
        return no_boxes()
    if isinstance(result, Iterator):
        result = list(result)
    try:
        rows = np.asarray(result, dtype=float).copy()
    except (TypeError, ValueError) as error:
        what = f"a {type(result).__name__}, {reprlib.repr(result):.80}"
        raise DetectorError(f"returned the wrong shape or type: {what}; expected {_EXPECTED}") from error
    if rows.ndim and not len(rows):
        return no_boxes()
    if rows.ndim != 2 or rows.shape[1] not in (4, 5):
        raise DetectorError(f"returned the wrong shape, {rows.shape}; expected {_EXPECTED}")
    return rows if rows.shape[1] == 5 else np.column_stack([rows, np.ones(len(rows))])
