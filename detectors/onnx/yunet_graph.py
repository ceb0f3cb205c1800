"""Rewrites of YuNet's ONNX graph that keep its boxes: any input size, and less work."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import AttributeProto, GraphProto, NodeProto, helper, load_model_from_string

from .graph import add_constant, float_constants

# onnxruntime's vectorised convolutions compute this many channels at once, however few are wanted.
_CHANNEL_BLOCK = 8
_CHANNEL_AXIS = 1


@dataclass(frozen=True)
class _Convolution:
    node: NodeProto
    kernels: np.ndarray
    biases: np.ndarray
    groups: int
    geometry: list[AttributeProto]
    """Every attribute but the number of groups."""

    @property
    def channels(self) -> int:
        return len(self.kernels)


@dataclass(frozen=True)
class _Head:
    """A 1×1 convolution, and the depthwise 3×3 one that alone reads it."""

    pointwise: _Convolution
    depthwise: _Convolution


def prepared(
    path: Path, outputs: list[str], optional: Sequence[str] = (), *, free_batch: bool = False
) -> bytes:
    """The model in `path`, taking any size and computing only `outputs`, and what it has of `optional`."""
    model = load_model_from_string(path.read_bytes())
    present = {output.name for output in model.graph.output}
    _keep_outputs(model.graph, outputs + [name for name in optional if name in present])
    _free_sides(model.graph, "batch" if free_batch else 1)
    _drop_unused(model.graph)
    _merge_heads(model.graph)
    return model.SerializeToString()


def _keep_outputs(graph: GraphProto, names: list[str]) -> None:
    types = {output.name: output.type.tensor_type.elem_type for output in graph.output}
    if absent := sorted(set(names) - types.keys()):
        raise ValueError(f"it has no output {', '.join(absent)}")
    del graph.output[:]
    graph.output.extend(helper.make_tensor_value_info(name, types[name], shape=None) for name in names)


def _free_sides(graph: GraphProto, batch: int | str) -> None:
    """The channels stay fixed: without them onnxruntime pools in its slow layout."""
    image = graph.input[0]
    element_type = image.type.tensor_type.elem_type
    image.CopyFrom(helper.make_tensor_value_info(image.name, element_type, [batch, 3, "height", "width"]))
    del graph.value_info[:]


def _set_nodes(graph: GraphProto, nodes: list[NodeProto]) -> None:
    replacement = GraphProto(node=nodes)
    del graph.node[:]
    graph.node.extend(replacement.node)


def _drop_unused(graph: GraphProto) -> None:
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    kept.reverse()
    _set_nodes(graph, kept)


def _merge_heads(graph: GraphProto) -> None:
    """Stack the heads that read one feature map in the same way, and slice their result."""
    siblings = defaultdict(list)
    for head in _heads(graph):
        feature_map = head.pointwise.node.input[0]
        siblings[feature_map, str(head.pointwise.geometry), str(head.depthwise.geometry)].append(head)

    replacements: dict[str, list[NodeProto]] = {}  # by the output of the node that they replace
    for heads in siblings.values():
        if len(heads) == 1:
            continue
        for head in heads:
            replacements[head.pointwise.node.output[0]] = []
            replacements[head.depthwise.node.output[0]] = []
        replacements[heads[0].pointwise.node.output[0]] = _merged(graph, heads)

    nodes = []
    for node in graph.node:
        nodes += replacements.get(node.output[0], [node])
    _set_nodes(graph, nodes)


def _heads(graph: GraphProto) -> list[_Head]:
    constants = float_constants(graph)
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)

    heads = []
    for node in graph.node:
        pointwise = _convolution(node, constants, side=1)
        if pointwise is None or pointwise.groups != 1 or len(readers[node.output[0]]) != 1:
            continue
        [reader] = readers[node.output[0]]
        depthwise = _convolution(reader, constants, side=3)
        if depthwise is not None and depthwise.groups == depthwise.channels == pointwise.channels:
            heads.append(_Head(pointwise, depthwise))
    return heads


def _convolution(node: NodeProto, constants: dict[str, np.ndarray], *, side: int) -> _Convolution | None:
    """The node, if it is a convolution with stored biases and stored square kernels of this side."""
    if node.op_type != "Conv" or len(node.input) != 3:
        return None
    _, kernels, biases = node.input
    if kernels not in constants or biases not in constants or constants[kernels].shape[2:] != (side, side):
        return None
    groups = next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)
    geometry = [attribute for attribute in node.attribute if attribute.name != "group"]
    return _Convolution(node, constants[kernels], constants[biases], groups, geometry)


def _merged(graph: GraphProto, heads: list[_Head]) -> list[NodeProto]:
    channels = sum(head.pointwise.channels for head in heads)
    channels += -channels % _CHANNEL_BLOCK
    feature_map = heads[0].pointwise.node.input[0]
    pointwise = _stacked(graph, [head.pointwise for head in heads], feature_map, channels, groups=1)
    depthwise = _stacked(
        graph, [head.depthwise for head in heads], pointwise.output[0], channels, groups=channels
    )
    nodes = [pointwise, depthwise]
    start = 0
    for head in heads:
        stop = start + head.depthwise.channels
        bounds = [add_constant(graph, [value]) for value in (start, stop, _CHANNEL_AXIS)]
        nodes.append(helper.make_node("Slice", [depthwise.output[0], *bounds], head.depthwise.node.output))
        start = stop
    return nodes


def _stacked(
    graph: GraphProto, convolutions: list[_Convolution], source: str, channels: int, *, groups: int
) -> NodeProto:
    """One convolution of `source` that gives the channels of all, and then zeros up to `channels`."""

    def stack(parts: list[np.ndarray]) -> str:
        weights = np.concatenate(parts)
        spare = np.zeros((channels - len(weights), *weights.shape[1:]))
        return add_constant(graph, np.concatenate([weights, spare]))

    kernels = stack([convolution.kernels for convolution in convolutions])
    biases = stack([convolution.biases for convolution in convolutions])
    first = convolutions[0]
    output = f"merged_{first.node.output[0]}"
    node = helper.make_node("Conv", [source, kernels, biases], [output], group=groups)
    node.attribute.extend(first.geometry)
    return node
