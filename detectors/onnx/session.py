"""onnxruntime, held to the providers that were asked for."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from ..base import Detector, DetectorError
from ..weights import finite

Fraction = Annotated[float, Field(ge=0, le=1)]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC"}
"""By default cuDNN times all its algorithms for each new image size, which takes far longer than a run."""
_ROUNDING_OPTIONS = ("device_id", "use_tf32")


class Provider(NamedTuple):
    name: str
    options: dict[str, str | int | float | bool]

    @classmethod
    def written(cls, value: Any) -> Provider:
        match value:
            case str():
                return cls(value, {})
            case [str(name), dict(options)] if not any(
                isinstance(one, dict | list) for one in options.values()
            ):
                return cls(name, options)
        raise ValueError(f'each is a name, or a name with its options, as in [["{CUDA}", {{device_id = 1}}]]')

    def as_written(self) -> str | list[Any]:
        return [self.name, self.options] if self.options else self.name


_WrittenProvider = Annotated[Provider, PlainValidator(Provider.written), PlainSerializer(Provider.as_written)]


class OnnxDetector(Detector):
    """A detector that runs on onnxruntime, unless it has a `runtime` that says otherwise."""

    providers: list[_WrittenProvider] = Field(default=[Provider(CPU, {})], min_length=1)

    @model_validator(mode="after")
    def _providers_need_onnxruntime(self) -> Self:
        if not _only_the_cpu(self.providers) and not self.uses_onnxruntime():
            raise ValueError('`providers` applies only to runtime = "onnxruntime"')
        return self

    def uses_onnxruntime(self) -> bool:
        return getattr(self, "runtime", "onnxruntime") == "onnxruntime"

    def suits_a_device(self) -> bool:
        return not _only_the_cpu(self.providers)

    def cache_parameters(self) -> dict[str, Any]:
        providers = [
            [name, {key: value for key, value in options.items() if key not in _ROUNDING_OPTIONS}]
            for name, options in self.providers
        ]
        return super().cache_parameters() | {"providers": providers}


def onnx_libraries(providers: list[Provider]) -> list[str]:
    """Builds for accelerators install the same module under other names, such as onnxruntime-gpu."""
    from importlib import metadata

    if _only_the_cpu(providers) and any(metadata.distributions(name="onnxruntime")):
        return ["onnxruntime"]  # the search below takes far longer
    return sorted(set(metadata.packages_distributions().get("onnxruntime", [])))


def _only_the_cpu(providers: list[Provider]) -> bool:
    return all(provider.name == CPU for provider in providers)


def _for_onnxruntime(provider: Provider) -> tuple[str, dict[str, str]]:
    """It reads every value from text, and all its providers take 1 and 0 for true and false."""
    options = (_CUDA_OPTIONS if provider.name == CUDA else {}) | provider.options
    return provider.name, {
        key: str(int(one) if isinstance(one, bool) else one) for key, one in options.items()
    }


class Session:
    """An InferenceSession that neither falls back to the CPU nor returns NaN in silence."""

    def __init__(self, model: bytes, source: Path, providers: list[Provider], threads: int | None) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise DetectorError(
                "This detector needs onnxruntime. Install facegate with the extra `onnx`, or `onnx-gpu` "
                f"for CUDA; any other build of onnxruntime does too.\nCause: {error}"
            ) from error

        names = [provider.name for provider in providers]
        available = onnxruntime.get_available_providers()
        if absent := [name for name in names if name not in available]:
            if len(builds := onnx_libraries(providers)) > 1:
                raise DetectorError(
                    f"This onnxruntime has no {', '.join(absent)}, as {' and '.join(builds)} lie over "
                    f"each other. Run `pip uninstall {' '.join(builds)}`, and install only the one you need."
                )
            raise DetectorError(
                f"This onnxruntime has no {', '.join(absent)}; it has {', '.join(available)}. "
                "Install a build that has it, such as onnxruntime-gpu, or change `providers`."
            )
        if CUDA in names:
            onnxruntime.preload_dlls()  # CUDA and cuDNN from pip are on no search path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.enable_mem_pattern = False  # a plan per input shape, and photographs rarely share one
        options.log_severity_level = 4  # errors are raised, so they need no logging too
        self._source = source
        self._session = onnxruntime.InferenceSession(model, options, list(map(_for_onnxruntime, providers)))
        self._session.disable_fallback()
        if idle := [name for name in names if name not in self._session.get_providers()]:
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
