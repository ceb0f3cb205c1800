"""The keys of a dict or the attributes of an object, and what detectors mean by them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import DetectorError
from .layouts import Layout
from .tables import WRAPPER

BOX_KEYS = (
    *("box", "boxes", "bbox", "bboxes", "xyxy", "bounding_box"),
    *("facial_area", "region"),  # deepface and retina-face
    "face_rectangle",  # Azure and Face++
)
LIST_KEYS = (
    *("faces", "detections", "predictions", "result", "results"),
    "face_details",  # Amazon Rekognition
    "json_prediction",  # each item of the roboflow package's list
)
POINT_KEYS = ("landmarks", "keypoints", "kps", "landmark", "kpss")
_SCORE_KEYS = (
    *("score", "scores", "confidence", "confidences", "conf", "prob", "probs", "probability"),
    "det_score",  # insightface
    "face_confidence",  # deepface's represent and analyze
)
_LIKE_A_SCORE = re.compile("score|conf(?!ig)|prob(?!e|lem)|likel|certain|logit|objectness")

_LAYOUT_BY_KEYS: dict[tuple[str, ...], Layout | None] = {
    ("x1", "y1", "x2", "y2"): "xyxy",
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("left", "top", "right", "bottom"): "xyxy",
    ("left", "top", "width", "height"): "xywh",
    ("origin_x", "origin_y", "width", "height"): "xywh",
    ("x", "y", "w", "h"): None,
    ("x", "y", "width", "height"): None,
}
"""None where x and y are a corner to some packages, and the centre to others."""


class Coordinates(NamedTuple):
    keys: tuple[str, ...]
    layout: Layout | None


def _plain(key: Any) -> str:
    """The same for `bounding_box`, `boundingBox` and `BoundingBox`."""
    return str(key).replace(" ", "").replace("_", "").replace("-", "").lower()


class Fields:
    """Values by name, whatever the name's capitals and underscores."""

    def __init__(self, values: Mapping[Any, Any]) -> None:
        self._values = values
        self._keys: dict[str, list[Any]] = {}
        for key in values:
            self._keys.setdefault(_plain(key), []).append(key)

    def __contains__(self, name: str) -> bool:
        return _plain(name) in self._keys

    def __getitem__(self, name: str) -> Any:
        return self._values[self._only(self._keys[_plain(name)])]

    def get(self, name: str) -> Any:
        return self[name] if name in self else None

    def __str__(self) -> str:
        return f"{list(self._values)!r:.120}"

    def names(self) -> list[str]:
        """In lower case and without underscores."""
        return list(self._keys)

    def one_of(self, names: Sequence[str]) -> str | None:
        """The one of these names that holds something other than text."""
        present = [name for name in names if name in self and not isinstance(self[name], str)]
        return self._only(present) if present else None

    def coordinates(self) -> Coordinates | None:
        for keys, layout in _LAYOUT_BY_KEYS.items():
            if all(key in self for key in keys):
                return Coordinates(keys, layout)
        return None

    def numbered_faces(self) -> list[Any] | None:
        """The values, if all keys are like retina-face's `face_1`. Without a face it has no key."""
        if all(re.fullmatch(r"face\d+", key) for key in self._keys):
            return list(self._values.values())
        return None

    def scores(self) -> Any:
        """None if there are none."""
        present = [name for name in _SCORE_KEYS if self.get(name) is not None]
        if present:
            return self[self._only(present)]
        categories = self.get("categories")  # MediaPipe
        if isinstance(categories, list) and len(categories) == 1 and (category := fields_of(categories[0])):
            return category.scores()
        return None

    def refuse_unread_scores(self, boxes: int, *, besides: Sequence[str]) -> None:
        """For so many boxes without scores, which would all get 1. `besides` are the names that were read."""
        read = {_plain(name) for name in besides}
        for key, value in self._values.items():
            if _plain(key) not in read and (
                _is_named_like_a_score(key, value) or _are_fractions(value, boxes)
            ):
                raise DetectorError(
                    f"returned {key!r}, which may or may not hold the score. "
                    "Return the score under the key 'score', or 1 there if it has none"
                )

    @staticmethod
    def _only(keys: Sequence[Any]) -> Any:
        if len(keys) > 1:
            raise DetectorError(
                f"returned both {keys[0]!r} and {keys[1]!r}, and only one can be meant. {WRAPPER}"
            )
        return keys[0]


def fields_of(item: Any) -> Fields | None:
    """None for what has no named parts, such as a number, a list or a tensor."""
    if isinstance(item, Mapping):  # first, as insightface's Face is one that has every attribute
        return Fields(item)
    is_ultralytics = hasattr(getattr(item, "boxes", None), "xyxy")  # its Results
    boxes = item.boxes if is_ultralytics else item
    for score in ("conf", "confidence"):  # Ultralytics' Boxes, and supervision's Detections
        if hasattr(boxes, "xyxy") and hasattr(boxes, score):
            return Fields({"xyxy": boxes.xyxy, "score": getattr(boxes, score), **_points_beside_boxes(item)})
    item = boxes
    if isinstance(item, Sequence) or hasattr(item, "shape") or hasattr(item, "__array__"):
        return None
    if dataclasses.is_dataclass(item):
        attributes = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    else:
        attributes = getattr(item, "__dict__", {})
    # An attribute of None may be of another task, as `boxes` is in Ultralytics' result for rotated ones.
    given = {name: value for name, value in attributes.items() if value is not None}
    return Fields(given) if given else None


def _points_beside_boxes(item: Any) -> dict[str, Any]:
    """supervision keeps what it has no attribute for in `data`."""
    data = getattr(item, "data", None)
    data = data if isinstance(data, Mapping) else {}
    return {key: getattr(item, key, data.get(key)) for key in POINT_KEYS}


def _is_named_like_a_score(key: Any, value: Any) -> bool:
    if isinstance(value, Mapping) and any(_is_named_like_a_score(*inner) for inner in value.items()):
        return True
    return value is not None and bool(_LIKE_A_SCORE.search(_plain(key)))


def _are_fractions(value: Any, count: int) -> bool:
    """Whether it is so many numbers from 0 to 1, and not only those two."""
    if getattr(value, "ndim", None) in (0, 1):
        value = value.tolist()
    values = value if isinstance(value, (list, tuple)) else [value]
    if len(values) != count or not all(isinstance(one, (int, float, np.floating)) for one in values):
        return False
    return all(0 <= one <= 1 for one in values) and any(0 < one < 1 for one in values)
