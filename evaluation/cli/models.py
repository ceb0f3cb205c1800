"""The models that `facegate compare` is given, as a config's detectors."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ...detectors import KINDS, detector_class
from ...detectors.onnx.session import CUDA, OnnxDetector
from ..config import DetectorEntry
from ..errors import FacegateError, nearest
from ..files import slug
from ..phrases import listed


def describes_itself(model: str) -> bool:
    """Whether it can be run without a config."""
    return _table(model, None) is not None


def detectors_of(
    models: Sequence[str],
    configured: Mapping[str, DetectorEntry],
    python: str | None,
    device: Mapping[str, Any],
) -> dict[str, DetectorEntry]:
    """By their names in the report. A config's name goes before a kind of the same name.

    `device` has parameters for each model whose kind takes them.
    """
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
    for parameter, value in device.items():
        takers = {name: entry for name, entry in detectors.items() if _takes(entry, parameter)}
        if not takers:
            raise FacegateError(f"none of these models takes `{parameter}`")
        detectors |= {name: _with(entry, parameter, value) for name, entry in takers.items()}
    return detectors


def unused_gpu(detectors: Mapping[str, DetectorEntry]) -> str:
    """A hint, if models that could run on this machine's GPU run on its CPU."""
    on_cpu = [
        name
        for name, entry in detectors.items()
        if _takes(entry, "providers") and "providers" not in entry.table
    ]
    if not on_cpu:
        return ""
    import onnxruntime

    hint = f"{listed(on_cpu)} will run on the CPU. To use this machine's GPU, "
    if CUDA in onnxruntime.get_available_providers():
        return f"{hint}add --provider {CUDA}."
    if shutil.which("nvidia-smi"):
        return f"{hint}install onnxruntime-gpu in place of onnxruntime, and add --provider {CUDA}."
    return ""


def _takes(entry: DetectorEntry, parameter: str) -> bool:
    if parameter == "providers":
        return isinstance(entry.settings, OnnxDetector) and entry.settings.uses_onnxruntime()
    return parameter in type(entry.settings).model_fields


def _with(entry: DetectorEntry, parameter: str, value: Any) -> DetectorEntry:
    """The parameter is checked by itself, so the model's paths keep their folder."""
    kind: Any = type(entry.settings).model_fields[parameter].annotation
    checked = TypeAdapter(kind).validate_python(value)
    settings = entry.settings.model_copy(update={parameter: checked})
    return DetectorEntry(entry.kind, entry.table | {parameter: value}, settings)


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
