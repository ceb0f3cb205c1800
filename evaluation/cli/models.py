"""The models that `facegate compare` is given, as a config's detectors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...detectors import KINDS, detector_class
from ..config import DetectorEntry
from ..errors import FacegateError, nearest
from ..files import slug


def describes_itself(model: str) -> bool:
    """Whether it can be run without a config."""
    return _table(model, None) is not None


def detectors_of(
    models: Sequence[str], configured: Mapping[str, DetectorEntry], python: str | None
) -> dict[str, DetectorEntry]:
    """By their names in the report. A config's name goes before a kind of the same name."""
    detectors = {}
    for model, name in zip(models, _names(models), strict=True):
        if model in configured:
            detectors[name] = configured[model]
        elif table := _table(model, python):
            detectors[name] = _entry(model, table)
        else:
            known = [*configured, *(kind for kind in KINDS if kind not in ("python", "onnx"))]
            raise FacegateError(
                f"{model!r} is not an ONNX file, a module:name, a built-in kind or a name in the config; "
                f"{nearest(model, known)}"
            )
    return detectors


def _is_file(model: str) -> bool:
    return model.lower().endswith(".onnx") or (Path(model).is_file() and ":" not in model)


def _table(model: str, python: str | None) -> dict[str, Any] | None:
    if model in KINDS:
        return {"kind": model}
    if _is_file(model):
        return {"kind": "onnx", "weights": model}
    if ":" in model:
        return {"kind": "python", "call": model, "python": python}
    return None


def _entry(model: str, table: dict[str, Any]) -> DetectorEntry:
    kind = table.pop("kind")
    if kind == "onnx" and "weights" in table and not Path(model).is_file():
        raise FacegateError(f"there is no file {model}")
    try:
        return DetectorEntry(
            kind, table, detector_class(kind).model_validate(table, context={"root": Path.cwd()})
        )
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            cause = f"this kind needs `{problem['loc'][0]}`; give it in a config, and name the detector there"
        raise FacegateError(f"{model}: {cause}") from None


def _names(models: Sequence[str]) -> list[str]:
    """A file goes by its stem, or by its path if another has that stem. A repeated name gets a number."""
    short = [Path(model).stem if _is_file(model) else model for model in models]
    names: list[str] = []
    for model, name in zip(models, short, strict=True):
        if short.count(name) > models.count(model):
            name = model
        taken = [slug(other).lower() for other in names]
        names.append(f"{name} ({len(names) + 1})" if slug(name).lower() in taken else name)
    return names
