"""The few ONNX messages and fields that graphs are built and rewritten with.

Importing the onnx package takes each worker about a second, as long as forty YuNet inferences.
The field numbers are the format's own, and protobuf carries the fields left out here through unchanged.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_SCHEMA = {
    "Model": {1: "int64 ir_version", 7: "Graph graph", 8: "repeated OperatorSet opset_import"},
    "OperatorSet": {1: "string domain", 2: "int64 version"},
    "Graph": {
        1: "repeated Node node",
        2: "string name",
        5: "repeated Tensor initializer",
        11: "repeated Value input",
        12: "repeated Value output",
        13: "repeated Value value_info",
    },
    "Node": {
        1: "repeated string input",
        2: "repeated string output",
        4: "string op_type",
        5: "repeated Attribute attribute",
    },
    "Attribute": {
        1: "string name",
        2: "float f",
        3: "int64 i",
        4: "bytes s",
        8: "repeated int64 ints",
        20: "int32 type",
    },
    "Tensor": {1: "repeated int64 dims", 2: "int32 data_type", 8: "string name", 9: "bytes raw_data"},
    "Value": {1: "string name", 2: "Type type"},
    "Type": {1: "TensorType tensor_type"},
    "TensorType": {1: "int32 elem_type", 2: "Shape shape"},
    "Shape": {1: "repeated Dimension dim"},
    "Dimension": {1: "int64 dim_value", 2: "string dim_param"},
}
_FLOAT, _INT64 = 1, 7
_ATTRIBUTE_KINDS = {float: ("f", 1), int: ("i", 2), bytes: ("s", 3), tuple: ("ints", 7)}


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="onnx_subset.proto")
    for message, fields in _SCHEMA.items():
        declared = file.message_type.add(name=message)
        for number, declaration in fields.items():
            *repeated, kind, name = declaration.split()
            label = "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL"
            typed: dict[str, Any] = (
                {"type_name": kind} if kind in _SCHEMA else {"type": f"TYPE_{kind.upper()}"}
            )
            declared.field.add(name=name, number=number, label=label, **typed)
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


_CLASSES = _message_classes()
Model, Graph = _CLASSES["Model"], _CLASSES["Graph"]


def make_node(operator: str, inputs: Sequence[str], output: str, **attributes: Any) -> Any:
    node = _CLASSES["Node"](op_type=operator, input=inputs, output=[output])
    for name, value in attributes.items():
        field, kind = _ATTRIBUTE_KINDS[type(value)]
        node.attribute.add(name=name, type=kind, **{field: value})
    return node


def make_value(name: str, shape: Sequence[int | str] | None = None) -> Any:
    """A float input or output. A side given as a word is free."""
    tensor_type: dict[str, Any] = {"elem_type": _FLOAT}
    if shape is not None:
        sides = [{"dim_param" if isinstance(side, str) else "dim_value": side} for side in shape]
        tensor_type["shape"] = {"dim": sides}
    return _CLASSES["Value"](name=name, type={"tensor_type": tensor_type})


def add_constant(graph: Any, value: Any) -> str:
    """Store integers as int64 and anything else as float32, and return the name to read them by."""
    array = np.asarray(value)
    kind, layout = (_INT64, "<i8") if array.dtype.kind == "i" else (_FLOAT, "<f4")
    name = f"facegate_constant_{len(graph.initializer)}"
    graph.initializer.add(
        name=name, dims=array.shape, data_type=kind, raw_data=array.astype(layout).tobytes()
    )
    return name


def float_constants(graph: Any) -> dict[str, np.ndarray]:
    """Those stored as raw bytes, which is how exporters store weights."""
    return {
        tensor.name: np.frombuffer(tensor.raw_data, "<f4").reshape(tuple(tensor.dims))
        for tensor in graph.initializer
        if tensor.data_type == _FLOAT and tensor.raw_data
    }
