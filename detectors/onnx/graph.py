"""Pieces of ONNX graphs. This imports the onnx package, so a detector imports it only as it loads."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, TensorProto, ValueInfoProto, helper, load_model_from_string, numpy_helper


def float_value(name: str, shape: Sequence[int | str] | None = None) -> ValueInfoProto:
    """A float32 input or output. A side given as a word is free."""
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def add_constant(graph: GraphProto, value: ArrayLike) -> str:
    """Store integers as int64 and anything else as float32, and return the name to read them by."""
    array = np.asarray(value)
    dtype = np.int64 if array.dtype.kind == "i" else np.float32
    name = f"facegate_constant_{len(graph.initializer)}"
    graph.initializer.append(numpy_helper.from_array(array.astype(dtype), name))
    return name


def float_constants(graph: GraphProto) -> dict[str, np.ndarray]:
    """The graph's float32 weights, by name."""
    return {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT
    }


def has_external_weights(model: bytes) -> bool:
    """Whether the model refers to another file for some of its weights."""
    graph = load_model_from_string(model).graph
    return any(tensor.data_location == TensorProto.EXTERNAL for tensor in graph.initializer)
