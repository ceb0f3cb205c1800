"""An ONNX file that takes images: what it declares, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..base import DetectorError
from .batches import Outputs, run_with_others
from .framing import Size
from .session import Provider, Session

_FLOAT_TYPES = {"float": np.float32, "float16": np.float16}
_COARSEST_SCORE_STEP = 0.1
"""Eight bits give scores steps of 1/255, and of over 0.12 if they also span the pixels of a 32 px input."""


@dataclass(frozen=True)
class Tensor:
    """An input or output as the file declares it. A free side is None."""

    name: str
    element_type: str
    shape: tuple[int | None, ...]

    @classmethod
    def declared(cls, argument: Any) -> Self:
        """From onnxruntime's description of it."""
        element_type = argument.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(side if isinstance(side, int) and side > 0 else None for side in argument.shape)
        return cls(argument.name, element_type, shape)

    def may_be(self, *shape: int | None) -> bool:
        """Whether it can have this shape, in which None stands for any length."""
        if len(shape) != len(self.shape):
            return False
        sides = zip(self.shape, shape, strict=True)
        return all(declared is None or wanted is None or declared == wanted for declared, wanted in sides)

    def __str__(self) -> str:
        sides = ", ".join("?" if side is None else str(side) for side in self.shape)
        return f"{self.name}: {self.element_type} [{sides}]"


class Model:
    """`content` is the file at `path`, or a rewrite of it."""

    def __init__(self, content: bytes, path: Path, providers: list[Provider], threads: int | None) -> None:
        from .quantisation import output_steps

        self.path = path
        self._providers = providers
        self._threads = threads
        self._session = Session(content, path, providers, threads)
        self.inputs = [Tensor.declared(argument) for argument in self._session.get_inputs()]
        self.outputs = [Tensor.declared(argument) for argument in self._session.get_outputs()]
        self.metadata = self._session.metadata()
        self._steps = output_steps(content)
        self._has_taken_a_batch = False
        if len(self.inputs) != 1 or not self.inputs[0].may_be(1, 3, None, None):
            raise self.unsupported("It does not take just one image, as [1, 3, height, width].")
        if any(tensor.element_type not in _FLOAT_TYPES for tensor in self.inputs + self.outputs):
            raise self.unsupported("Its input and outputs are not all float or float16.")

    def rewritten(self, content: bytes) -> Model:
        """Another graph for the same file, run in the same way."""
        return Model(content, self.path, self._providers, self._threads)

    def fixed_size(self) -> Size | None:
        _batch, _channels, height, width = self.inputs[0].shape
        if height is None or width is None:
            return None
        return Size(width, height)

    def required_size(self, configured: Size | None) -> Size | None:
        """The size that the file is fixed at, or else the configured one."""
        fixed = self.fixed_size()
        if fixed and configured and fixed != configured:
            raise DetectorError(
                f"{self.path} is fixed at {fixed}, but `input_size` is {configured}. Change one of them."
            )
        return fixed or configured

    def run(self, planes: np.ndarray) -> Outputs:
        """Of one image, as [1, 3, height, width]."""
        return run_with_others(self._run_together, planes)

    def _run_together(self, inputs: Sequence[np.ndarray]) -> list[Outputs]:
        if len(inputs) == 1:
            return [self._run(inputs[0])]
        if not self._has_taken_a_batch:
            self._confirm_batches(inputs[0].shape)
            self._has_taken_a_batch = True
        return self._run_batch(inputs)

    def _run_batch(self, inputs: Sequence[np.ndarray]) -> list[Outputs]:
        outputs = self._run(np.concatenate(inputs))
        parts = {name: np.array_split(array, len(inputs)) for name, array in outputs.items()}
        return [{name: parts[name][place] for name in parts} for place in range(len(inputs))]

    def _confirm_batches(self, shape: tuple[int, ...]) -> None:
        """Some exports declare a free batch size, and then mix the images' rows."""
        one, second, third = np.random.default_rng(0).random((3, *shape), np.float32)
        alone, first, last = (
            self._run(one),
            self._run_batch([one, second])[0],
            self._run_batch([third, one])[1],
        )
        for name, array in alone.items():
            fits = array.shape == first[name].shape == last[name].shape
            if not fits or not np.allclose(first[name], last[name], rtol=1e-2, atol=1e-3):
                raise DetectorError(
                    f"{self.path} does not keep the images of a batch apart in its output {name}. "
                    "Leave `batch` out, or export it again."
                )

    def _run(self, batch: np.ndarray) -> Outputs:
        [image] = self.inputs
        fed = batch.astype(_FLOAT_TYPES[image.element_type], copy=False)
        arrays = self._session.run(None, {image.name: fed})
        return {
            output.name: array.astype(np.float32, copy=False)
            for output, array in zip(self.outputs, arrays, strict=True)
        }

    def run_blank(self, size: Size) -> Outputs:
        """The outputs for an input of zeros. Unlike the declared shapes, theirs are complete and true."""
        try:
            return self.run(np.zeros((1, 3, size.height, size.width), np.float32))
        except DetectorError:
            raise
        except Exception as error:  # onnxruntime's exceptions have no other base
            raise DetectorError(
                f"{self.path} does not run at {size}. Set `input_size` to a size that it was exported for.\n"
                f"Cause: {str(error).strip()}"
            ) from error

    def runs_at(self, size: Size) -> bool:
        """A file that declares free sides may still have a size built into its layers."""
        try:
            self.run_blank(size)
        except DetectorError:
            return False
        return True

    def require_probabilities(self, output: str, scores: np.ndarray) -> None:
        """`scores` are the named output, or a part of it."""
        if self._steps[output] > _COARSEST_SCORE_STEP:
            raise self._broken_by_quantisation(self._steps[output])
        # Dequantising can overshoot by a rounding error.
        if ((scores > -0.01) & (scores < 1.01)).all():
            return
        # A graph that goes on to select its boxes can hide the step, which then shows only in the values.
        above_zero = np.unique(scores[scores != 0])
        if len(above_zero) == 1 and above_zero[0] > 0:
            raise self._broken_by_quantisation(float(above_zero[0]))
        raise self.unsupported("What should be its scores does not lie between 0 and 1.")

    def _broken_by_quantisation(self, step: float) -> DetectorError:
        return DetectorError(
            f"The quantisation of {self.path} broke it: its scores, which should run between 0 and 1, "
            f"can be 0 or {step:.2g} but nothing in between. That happens when scores share one scale with "
            "boxes in pixels. Quantise it again, and leave the last layers, which join the two, in float: "
            'in onnxruntime\'s quantize_static, op_types_to_quantize=["Conv"] does that.'
        )

    def unsupported(self, reason: str) -> DetectorError:
        """The error for a sound file whose boxes could only be guessed at."""
        lines = [
            f"facegate cannot tell how to get boxes from {self.path}. {reason}",
            *(f"  input {tensor}" for tensor in self.inputs),
            *(f"  output {tensor}" for tensor in self.outputs),
            'To gate it as it is, run it in a function of your own with kind = "python"; '
            "see docs/your-detector.md.",
        ]
        return DetectorError("\n".join(lines))
