"""MXNet layers as an ONNX graph, so that old checkpoints run without mxnet."""

from ast import literal_eval
from typing import Any

import numpy as np
from onnx import GraphProto, helper

from ..base import DetectorError
from ..onnx.graph import add_constant, float_value
from .checkpoint import Checkpoint, Layer

_SAME_IN_ONNX = {"elemwise_add": "Add", "_Plus": "Add", "Flatten": "Flatten"}


def translate(checkpoint: Checkpoint) -> bytes:
    """An operator or setting that is not covered is an error, never a guess."""
    model = helper.make_model(
        GraphProto(name="checkpoint"), ir_version=7, opset_imports=[helper.make_opsetid("", 13)]
    )
    translator = _Translator(checkpoint, model.graph)
    for layer in checkpoint.layers:
        translator.add(layer)
    # With the image's channels stated, onnxruntime keeps to its fast layout throughout.
    shapes = {"data": ["batch", 3, "height", "width"]}
    model.graph.input.extend(float_value(name, shapes.get(name)) for name in checkpoint.inputs())
    model.graph.output.extend(float_value(name) for name in checkpoint.outputs)
    return model.SerializeToString()


def _setting(layer: Layer, name: str, default: Any = None) -> Any:
    """Attributes are text: `(3, 3)`, `True`, `2e-05`, or a bare word."""
    text = layer.attributes.get(name)
    if text is None:
        return default
    return text if text.isidentifier() and text not in ("True", "False") else literal_eval(text)


def _window(layer: Layer) -> dict[str, tuple[int, ...]]:
    return {
        "kernel_shape": tuple(_setting(layer, "kernel")),
        "strides": tuple(_setting(layer, "stride") or (1, 1)),
        "pads": tuple(_setting(layer, "pad") or (0, 0)) * 2,
    }


class _Translator:
    def __init__(self, checkpoint: Checkpoint, graph: GraphProto) -> None:
        self.checkpoint = checkpoint
        self.graph = graph

    def constant(self, value: Any) -> str:
        return add_constant(self.graph, value)

    def emit(self, operator: str, *inputs: str, **attributes: Any) -> str:
        stored = self.checkpoint.parameters
        names = [self.constant(stored[name]) if name in stored else name for name in inputs]
        output = f"facegate_step_{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def add(self, layer: Layer) -> None:
        if not self.emit_layer(layer):
            raise DetectorError(
                f"The layer {layer.name} ({layer.operator} {layer.attributes}) of {self.checkpoint.source} "
                'has no translation to ONNX. Use runtime = "mxnet".'
            )
        self.graph.node[-1].output[0] = layer.name

    def emit_layer(self, layer: Layer) -> str | None:
        data, *rest = layer.inputs
        stored = self.checkpoint.parameters

        def setting(name: str, default: Any = None) -> Any:
            return _setting(layer, name, default)

        match layer.operator:
            case operator if operator in _SAME_IN_ONNX:
                return self.emit(_SAME_IN_ONNX[operator], *layer.inputs)
            case "Convolution" if setting("layout") in ("NCHW", "None", None):
                spread = {"dilations": tuple(setting("dilate") or (1, 1)), "group": setting("num_group", 1)}
                return self.emit("Conv", *layer.inputs, **spread, **_window(layer))
            case "BatchNorm" if setting("axis", 1) == 1:
                gamma, beta, mean, variance = rest
                if setting("fix_gamma", True):
                    gamma = self.constant(np.ones_like(stored[gamma]))
                epsilon = float(setting("eps", 1e-3))
                return self.emit("BatchNormalization", data, gamma, beta, mean, variance, epsilon=epsilon)
            case "Activation" if setting("act_type") == "relu":
                return self.emit("Relu", data)
            case "LeakyReLU" if setting("act_type") == "prelu":
                [before] = [other for other in self.checkpoint.layers if other.name == data]
                shape = (-1,) if before.operator == "FullyConnected" else (-1, 1, 1)
                return self.emit("PRelu", data, self.constant(stored[rest[0]].reshape(shape)))
            case "Pooling" if setting("global_pool") and setting("pool_type") == "avg":
                return self.emit("GlobalAveragePool", data)
            case "Pooling" if not setting("global_pool") and setting("pool_type", "max") == "max":
                rounds_up = int(setting("pooling_convention") == "full")
                return self.emit("MaxPool", data, ceil_mode=rounds_up, **_window(layer))
            case "ROIPooling":
                shape, scale = tuple(setting("pooled_size")), float(setting("spatial_scale"))
                return self.emit("MaxRoiPool", *layer.inputs, pooled_shape=shape, spatial_scale=scale)
            case "FullyConnected" if setting("flatten", True):
                return self.emit("Gemm", self.emit("Flatten", data), *rest, transB=1)
            case "SoftmaxActivation":
                return self.emit("Softmax", data, axis=1)
            case "Concat":
                return self.emit("Concat", *layer.inputs, axis=setting("dim", 1))
            case "Reshape" if not setting("reverse") and min(setting("shape") or (-2,)) >= -1:
                return self.emit("Reshape", data, self.constant(setting("shape")))
            case "UpSampling" if setting("sample_type") == "nearest" and not rest:
                scales = self.constant([1.0, 1.0, setting("scale"), setting("scale")])
                rule = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
                return self.emit("Resize", data, "", scales, **rule)
            case "Crop" if rest and not setting("center_crop") and not any(setting("offset", ())):
                sides = self.constant([2, 3])
                ends = self.emit("Gather", self.emit("Shape", rest[0]), sides)
                return self.emit("Slice", data, self.constant([0, 0]), ends, sides)
        return None
