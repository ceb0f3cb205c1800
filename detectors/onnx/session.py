"""onnxruntime, held to the providers that were asked for."""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from ..base import Detector, DetectorError
from ..weights import finite

Fraction = Annotated[float, Field(ge=0, le=1)]

CPU = "CPUExecutionProvider"


class OnnxDetector(Detector):
    """A detector that runs on onnxruntime, unless it has a `runtime` that says otherwise."""

    providers: list[str] = Field(default=[CPU], min_length=1)

    @model_validator(mode="after")
    def _providers_need_onnxruntime(self) -> Self:
        if self.providers != [CPU] and getattr(self, "runtime", "onnxruntime") != "onnxruntime":
            raise ValueError('`providers` applies only to runtime = "onnxruntime"')
        return self


def onnx_libraries(providers: list[str]) -> list[str]:
    """Builds for accelerators install the same module under other names, such as onnxruntime-gpu."""
    from importlib import metadata

    if providers == [CPU] and any(metadata.distributions(name="onnxruntime")):
        return ["onnxruntime"]  # the search below takes far longer
    return sorted(set(metadata.packages_distributions().get("onnxruntime", [])))


class Session:
    """An InferenceSession that neither falls back to the CPU nor returns NaN in silence."""

    def __init__(self, model: bytes, source: Path, providers: list[str], threads: int | None) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise DetectorError(
                "This detector needs onnxruntime. Install facegate with the extra `onnx`, or `onnx-gpu` "
                f"for CUDA; any other build of onnxruntime does too.\nCause: {error}"
            ) from error

        available = onnxruntime.get_available_providers()
        if absent := [name for name in providers if name not in available]:
            if len(builds := onnx_libraries(providers)) > 1:
                raise DetectorError(
                    f"This onnxruntime has no {', '.join(absent)}, as {' and '.join(builds)} lie over "
                    f"each other. Run `pip uninstall {' '.join(builds)}`, and install only the one you need."
                )
            raise DetectorError(
                f"This onnxruntime has no {', '.join(absent)}; it has {', '.join(available)}. "
                "Install a build that has it, such as onnxruntime-gpu, or change `providers`."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.enable_mem_pattern = False  # a plan per input shape, and photographs rarely share one
        options.log_severity_level = 4  # errors are raised, so they need no logging too
        self._source = source
        self._session = onnxruntime.InferenceSession(model, options, providers)
        self._session.disable_fallback()
        if idle := [name for name in providers if name not in self._session.get_providers()]:
            raise DetectorError(
                f"onnxruntime could not start {', '.join(idle)}, and would run without it. "
                "Check its driver and libraries, or change `providers`."
            )

    def get_inputs(self) -> Any:
        return self._session.get_inputs()

    def get_outputs(self) -> Any:
        return self._session.get_outputs()

    def metadata(self) -> dict[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    def run(self, names: list[str] | None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        return finite([np.asarray(output) for output in self._session.run(names, inputs)], self._source)
