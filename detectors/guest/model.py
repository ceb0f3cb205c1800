"""A user's function or class as a model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .errors import DetectorError
from .importing import build_callable
from .layouts import Layout, corners, refuse_fractions, refuse_inverted, without_placeholder
from .points import in_pixels
from .results import Rows, read_result


class Recipe(NamedTuple):
    """How to call it and read its results; see `detectors.python.Python`."""

    call: str
    folder: str
    params: dict[str, Any]
    batched: bool
    score_column: int | None
    layout: Layout | None
    """None leaves the coordinates as they come, with a last column that is 1 if they are named corners."""
    normalized: bool
    layout_is_stated: bool = True
    """False if the layout is only the default."""


class UserModel:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._function = build_callable(recipe.call, Path(recipe.folder), recipe.params)
        self.unread_points = ""
        """Why points first could not be read. Their boxes are read all the same."""

    def __call__(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Per image, rows of x1, y1, x2, y2, score and any points. The model may overwrite the images."""
        results = self._batch(images) if self._recipe.batched else [self._function(image) for image in images]
        return [self._rows(result, image) for result, image in zip(results, images)]

    def _batch(self, images: Sequence[np.ndarray]) -> Sequence[Any]:
        results = self._function(list(images))
        if isinstance(results, Iterator):
            results = list(results)
        if isinstance(results, Mapping) or not hasattr(results, "__len__"):
            cause = f"a {type(results).__name__}"
        elif len(results) != len(images):
            cause = f"{len(results)} results"
        else:
            return results
        raise DetectorError(
            f"returned {cause} for {len(images)} images; with `batch`, return a list of one each"
        )

    def _rows(self, result: Any, image: np.ndarray) -> np.ndarray:
        rows, recipe = read_result(result, self._recipe.score_column), self._recipe
        if rows.ambiguity and len(rows.values):
            fits = recipe.layout is None or recipe.layout in rows.ambiguity.layouts
            if not (recipe.layout_is_stated and fits):
                raise DetectorError(rows.ambiguity.message)
        values = rows.values
        if not rows.have_scores():
            values = np.column_stack([values, np.ones(len(values))])
        values = without_placeholder(np.column_stack([values, self._point_columns(rows, image)]), image)
        if not len(values):
            values = values[:, :5]
        if recipe.layout is None:
            return np.column_stack([values, np.full(len(values), rows.are_corners)])
        layout = "xyxy" if rows.are_corners else recipe.layout
        boxes = corners(values, layout, recipe.normalized, image)
        if not recipe.normalized:
            refuse_fractions(boxes, image)
        refuse_inverted(boxes, layout)
        return boxes

    def _point_columns(self, rows: Rows, image: np.ndarray) -> np.ndarray:
        problem = rows.unread_points
        if rows.points is not None:
            try:
                points = in_pixels(rows.points, self._recipe.normalized, image)
                return points.reshape(len(points), -1)
            except DetectorError as error:
                problem = str(error)
        self.unread_points = self.unread_points or problem
        return np.empty((len(rows.values), 0))
