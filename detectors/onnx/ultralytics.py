"""Ultralytics' exports, in their two layouts.

The standard one has a column for each cell: a box's centre and size, class scores and key points.
The end-to-end one has a row for each box that the graph has selected: corners, score, class and key points.
"""

import math
from ast import literal_eval
from typing import Any

import numpy as np

from ..base import Detect, DetectorError
from . import yolo
from .family import Family, Options
from .framing import Size
from .model import Model

_BOX_VALUES = 4
_SCORE, _CLASS = 4, 5
"""Columns of an end-to-end export."""
_END_TO_END_VALUES = 6
_TASKS = ("detect", "pose")
_FACE_NAMES = ("face", "faces")


def _has_metadata(model: Model) -> bool:
    return "names" in model.metadata and "imgsz" in model.metadata


def _recognises(model: Model) -> bool:
    if _has_metadata(model):
        return True
    # Without it, key points cannot be told from classes. Only a box and one score leave no doubt.
    if len(model.outputs) != 1 or not model.outputs[0].may_be(1, None, None):
        return False
    _batch, values, _cells = model.outputs[0].shape
    return values == _BOX_VALUES + 1


def _is_end_to_end(model: Model) -> bool:
    """By the signs that Ultralytics goes by. Without metadata, YOLOv5's centres would look the same."""
    if not _has_metadata(model):
        return False
    return (
        _entry(model, "end2end", default=False)
        or bool(_entry(model, "args", default={}).get("nms"))
        or model.outputs[0].shape[2:] == (_END_TO_END_VALUES,)
    )


def _load(model: Model, options: Options) -> Detect:
    _refuse_other_layouts(model)
    names, size = _names(model), _size(model, options)
    _confirm(model, size, len(names))
    face, shape = _face_class(model, names, options.face_class), _key_point_shape(model)

    def read(output: np.ndarray) -> yolo.Candidates:
        boxes = output[0, :_BOX_VALUES].T
        scores = output[0, _BOX_VALUES : _BOX_VALUES + len(names)]
        is_face = scores.argmax(axis=0) == face  # as in Ultralytics, a box is of its best class alone
        points = _points(output[0, _BOX_VALUES + len(names) :].T, shape)[is_face]
        return yolo.Candidates(yolo.corners(boxes[is_face]), scores[face, is_face], points)

    return yolo.detector(model, yolo.Input(size, _padding_stride(model, size)), options, read)


def _load_end_to_end(model: Model, options: Options) -> Detect:
    _refuse_other_layouts(model)
    names, size = _names(model), _size(model, options)
    selected = _confirm_end_to_end(model, size, len(names))
    face, shape = _face_class(model, names, options.face_class), _key_point_shape(model)

    def read(output: np.ndarray) -> yolo.Candidates:
        [rows] = output
        rows = rows[rows[:, _CLASS].round() == face]
        points = _points(rows[:, _END_TO_END_VALUES:], shape)
        return yolo.Candidates(rows[:, :_BOX_VALUES], rows[:, _SCORE], points)

    has_nms = _entry(model, "args", default={}).get("nms")  # which fills its rows up with zeros
    fed = yolo.Input(size, _padding_stride(model, size), least_cells=0 if has_nms else selected)
    return yolo.detector(model, fed, options, read)


def _names(model: Model) -> dict[int, str]:
    return _entry(model, "names", default={0: "face"})


def _key_point_shape(model: Model) -> tuple[int, int]:
    """How many points there are, and how many values each has."""
    return _entry(model, "kpt_shape", default=(0, 2))


def _key_point_values(model: Model) -> int:
    return math.prod(_key_point_shape(model))


def _points(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(N, K, 2). A point's confidence is dropped, so that a model cannot excuse a bad point with it."""
    return values.reshape(len(values), *shape)[..., :2]


def _size(model: Model, options: Options) -> Size:
    height, width = _entry(model, "imgsz", default=(yolo.DEFAULT_SIZE.height, yolo.DEFAULT_SIZE.width))
    size = model.required_size(options.input_size) or Size(width, height)
    return model.fixed_size() or size.rounded_up(_stride(model))  # as Ultralytics rounds it


def _stride(model: Model) -> int:
    return _entry(model, "stride", default=yolo.STRIDES[-1])


def _padding_stride(model: Model, size: Size) -> int | None:
    """Ultralytics pads to the least rectangle for a dynamic export, and to the whole size for any other."""
    is_dynamic = _entry(model, "args", default={}).get("dynamic", None in model.outputs[0].shape)
    stride = _stride(model)
    if is_dynamic and not model.fixed_size() and model.runs_at(Size(size.width + stride, size.height)):
        return stride
    return None


def _entry(model: Model, key: str, *, default: Any) -> Any:
    """The exporter writes each value of the metadata as Python prints it."""
    if key not in model.metadata:
        return default
    try:
        return literal_eval(model.metadata[key])
    except (ValueError, SyntaxError) as error:
        raise model.unsupported(f"Its metadata's {key} cannot be read: {model.metadata[key]}") from error


def _refuse_other_layouts(model: Model) -> None:
    task = model.metadata.get("task", "detect")
    if task not in _TASKS:
        raise model.unsupported(f"It is an Ultralytics model for the task {task}, not {' or '.join(_TASKS)}.")
    if "RTDETR" in model.metadata.get("head", ""):
        raise model.unsupported("It is an RT-DETR, which takes its image and gives its boxes in other ways.")
    if len(model.outputs) != 1:
        raise model.unsupported("It has Ultralytics' metadata, but not the one output of a standard export.")


def _confirm(model: Model, size: Size, classes: int) -> None:
    [(name, output)] = model.run_blank(size).items()
    values = _BOX_VALUES + classes + _key_point_values(model)
    if _has_metadata(model):
        fits = output.ndim == 3 and output.shape[:2] == (1, values)  # some models have further strides
    else:
        fits = output.shape == (1, values, yolo.cells(size))
    if not fits:
        raise model.unsupported(
            f"At {size} it gives {list(output.shape)}, "
            f"where a standard Ultralytics export would give [1, {values}, {yolo.cells(size)}]."
        )
    model.require_probabilities(name, output[0, _BOX_VALUES : _BOX_VALUES + classes])
    yolo.require_pixels(model, output[0, :2])


def _confirm_end_to_end(model: Model, size: Size, classes: int) -> int:
    """Returns how many rows it gives."""
    [(name, output)] = model.run_blank(size).items()
    values = _END_TO_END_VALUES + _key_point_values(model)
    if output.ndim != 3 or output.shape[::2] != (1, values):
        raise model.unsupported(
            f"At {size} it gives {list(output.shape)}, "
            f"where an end-to-end Ultralytics export would give [1, N, {values}]."
        )
    [rows] = output
    model.require_probabilities(name, rows[:, _SCORE])
    if not np.isin(rows[:, _CLASS].round(1), range(classes)).all():
        raise model.unsupported("What should be its boxes' classes are not the numbers of its `names`.")
    if rows[:, :_BOX_VALUES].any():  # NMS leaves no box of a blank input
        yolo.require_pixels(model, rows[:, 2:_BOX_VALUES])
    return len(rows)


def _face_class(model: Model, names: dict[int, str], configured: str | int | None) -> int:
    if configured is not None:
        matches = [number for number, name in names.items() if configured in (number, name)]
        problem = f"`face_class` is {configured!r}, which is not exactly one of the classes of {model.path}"
    elif len(names) == 1:
        return 0
    else:
        matches = [number for number, name in names.items() if str(name).lower() in _FACE_NAMES]
        problem = f"{model.path} has several classes, and none is plainly the face"
    if len(matches) != 1:
        listed = ", ".join(f"{number} {name!r}" for number, name in names.items())
        raise DetectorError(f"{problem}. Set `face_class` to a number or name of these: {listed}")
    return matches[0]


FAMILY = Family("Ultralytics", score=0.25, nms=0.7, recognises=_recognises, load=_load, has_classes=True)
# Its boxes are final, so an `nms` of 1 keeps them all.
END_TO_END = Family(
    "Ultralytics end-to-end",
    score=0.25,
    nms=1,
    recognises=_is_end_to_end,
    load=_load_end_to_end,
    has_classes=True,
)
