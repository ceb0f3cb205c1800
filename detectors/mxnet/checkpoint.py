"""MXNet's symbol and params files, read without mxnet."""

import io
import json
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ..base import DetectorError
from ..weights import reading

_LIST_MAGIC = 0x112
_ARRAY_VERSIONS = {0xF993FAC8: 1, 0xF993FAC9: 2, 0xF993FACA: 3}
_DTYPES = {0: "<f4", 1: "<f8", 2: "<f2"}
_INPUTS = ("data", "im_info")


@dataclass(frozen=True)
class Layer:
    """One operator. Its output goes by its name."""

    name: str
    operator: str
    inputs: tuple[str, ...]
    attributes: dict[str, str]


@dataclass(frozen=True)
class Checkpoint:
    """Layers in running order. An input that is neither a layer nor a parameter is fed by the caller."""

    layers: tuple[Layer, ...]
    outputs: tuple[str, ...]
    parameters: dict[str, np.ndarray]
    source: Path

    def part(self, outputs: Sequence[str], fed: Sequence[str] = ()) -> Self:
        """Only what computes `outputs`, given the values of the layers in `fed`."""
        needed = set(outputs)
        kept = []
        for layer in reversed(self.layers):
            if layer.name in needed and layer.name not in fed:
                needed.update(layer.inputs)
                kept.append(layer)
        return replace(self, layers=tuple(kept[::-1]), outputs=tuple(outputs))

    def inputs(self) -> list[str]:
        known = {layer.name for layer in self.layers} | self.parameters.keys()
        return list(
            dict.fromkeys(name for layer in self.layers for name in layer.inputs if name not in known)
        )


def read_checkpoint(symbol: Path, params: Path) -> Checkpoint:
    with reading(symbol, "an MXNet symbol"):
        layers, outputs = _read_symbol(symbol)
    with reading(params, "an MXNet params file"):
        parameters = read_params(params)
    checkpoint = Checkpoint(layers, outputs, parameters, params)
    if absent := [name for name in checkpoint.inputs() if name not in _INPUTS]:
        more = f" and {len(absent) - 3} more" if len(absent) > 3 else ""
        raise DetectorError(
            f"{params} lacks {', '.join(absent[:3])}{more}, which {symbol.name} needs. "
            "Use the two files of one checkpoint."
        )
    return checkpoint


def _read_symbol(path: Path) -> tuple[tuple[Layer, ...], tuple[str, ...]]:
    symbol = json.loads(path.read_bytes())
    names = [node["name"] for node in symbol["nodes"]]
    layers = []
    for node in symbol["nodes"]:
        name, operator = node["name"], node["op"]
        inputs = [names[index] for index, *_ in node["inputs"]]
        attributes = node.get("attrs") or node.get("param") or node.get("attr") or {}
        if operator == "BatchNorm" and len(inputs) == 3:  # old files leave the statistics implied
            inputs += [f"{name}_moving_mean", f"{name}_moving_var"]
        if operator == "SoftmaxOutput":  # a softmax, and a label that only training reads
            mode = "channel" if attributes.get("multi_output") == "True" else "instance"
            operator, inputs, attributes = "SoftmaxActivation", inputs[:1], {"mode": mode}
        if operator != "null":
            layers.append(Layer(name, operator, tuple(inputs), attributes))
    if len({layer.name for layer in layers}) < len(layers):
        raise ValueError("two layers have the same name")
    return tuple(layers), tuple(names[index] for index, *_ in symbol["heads"])


def read_params(path: Path) -> dict[str, np.ndarray]:
    """Float32 arrays under their names without `arg:` or `aux:`; `running` ones also as `moving`."""
    file = io.BytesIO(path.read_bytes())

    def numbers(layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    def array() -> np.ndarray:
        [first] = numbers("I")
        version = _ARRAY_VERSIONS.get(first)
        if version in (2, 3) and numbers("i") != (0,):
            raise ValueError("it holds a sparse array")
        # The oldest files have no version: an array starts with its rank, and its sides are narrower.
        shape = numbers(f"{numbers('I')[0]}q") if version else numbers(f"{first}I")
        _device, _device_number, kind = numbers("3i")
        dtype = np.dtype(_DTYPES[kind])
        values = np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype)
        return values.reshape(shape).astype(np.float32)

    magic, _reserved, count = numbers("3Q")
    if magic != _LIST_MAGIC:
        raise ValueError("it does not start as one does")
    arrays = [array() for _ in range(count)]
    names = [file.read(numbers("Q")[0]).decode().split(":")[-1] for _ in range(numbers("Q")[0])]
    parameters = {}
    for name, values in zip(names, arrays, strict=True):
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds NaN or infinity")
        parameters[name] = values
        parameters.setdefault(name.replace("_running_", "_moving_"), values)
    return parameters
