"""Ultralytics' exports (YOLOv8, YOLO11): a column for each cell, of a box, class scores and key points."""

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


def _load(model: Model, options: Options) -> Detect:
    _refuse_other_layouts(model)
    names: dict[int, str] = _entry(model, "names", default={0: "face"})
    height, width = _entry(model, "imgsz", default=(yolo.DEFAULT_SIZE.height, yolo.DEFAULT_SIZE.width))
    size = model.input_size(options.input_size, default=Size(width, height))
    _confirm(model, size, len(names))
    face = _face_class(model, names, options.face_class)

    def read(output: np.ndarray) -> yolo.Candidates:
        boxes = output[0, :_BOX_VALUES].T
        scores = output[0, _BOX_VALUES : _BOX_VALUES + len(names)]
        is_face = scores.argmax(axis=0) == face  # as in Ultralytics, a box is of its best class alone
        return yolo.Candidates(boxes[is_face], scores[face, is_face])

    return yolo.detector(model, size, options, read)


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
    if model.metadata.get("end2end") == "True" or "'nms': True" in model.metadata.get("args", ""):
        raise model.unsupported(
            "It is an end-to-end Ultralytics export, which has another layout. "
            "Export it with nms=False and, where the model has that option, end2end=False."
        )
    if len(model.outputs) != 1:
        raise model.unsupported("It has Ultralytics' metadata, but not the one output of a standard export.")


def _confirm(model: Model, size: Size, classes: int) -> None:
    [output] = model.run_blank(size).values()
    key_point_values = math.prod(_entry(model, "kpt_shape", default=[0]))
    values = _BOX_VALUES + classes + key_point_values
    if _has_metadata(model):
        fits = output.ndim == 3 and output.shape[:2] == (1, values)  # some models have further strides
    else:
        fits = output.shape == (1, values, yolo.cells(size))
    if not fits:
        raise model.unsupported(
            f"At {size} it gives {list(output.shape)}, "
            f"where a standard Ultralytics export would give [1, {values}, {yolo.cells(size)}]."
        )
    model.require_probabilities(output[0, _BOX_VALUES : _BOX_VALUES + classes])
    yolo.require_pixels(model, output[0, :_BOX_VALUES].T)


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
