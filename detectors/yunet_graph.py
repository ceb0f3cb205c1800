"""Rewrites of YuNet's ONNX graph that keep its boxes: any input size, and less work."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

# onnxruntime's vectorised convolutions compute this many channels at once, however few are wanted.
_CHANNEL_BLOCK = 8


def prepared(path: Path, outputs: list[str]) -> bytes:
    """The model in `path`, taking any size and computing only `outputs`."""
    model = onnx.load_model(path, format="protobuf")
    graph = model.graph
    if absent := sorted(set(outputs) - {output.name for output in graph.output}):
        raise ValueError(f"it has no output {', '.join(absent)}")
    # The channels stay fixed: without them onnxruntime pools in its slow layout.
    free = helper.make_tensor_value_info(graph.input[0].name, TensorProto.FLOAT, [1, 3, "height", "width"])
    graph.input[0].CopyFrom(free)
    del graph.value_info[:], graph.output[:]
    graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs)
    _drop_unused(graph)
    if next(entry.version for entry in model.opset_import if not entry.domain) >= 10:  # Slice takes inputs
        _merge_heads(graph)
    return model.SerializeToString()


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
    _set_nodes(graph, kept[::-1])


def _merge_heads(graph: GraphProto) -> None:
    """A head is a 1×1 convolution and a depthwise one. Stack those of one feature map, and slice after."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)

    def is_convolution(node: NodeProto, kernel: tuple[int, int]) -> bool:
        plain = node.op_type == "Conv" and len(node.input) == 3
        return plain and set(node.input[1:]) <= stored.keys() and stored[node.input[1]].shape[2:] == kernel

    def settings(node: NodeProto) -> str:
        return str([attribute for attribute in node.attribute if attribute.name != "group"])

    siblings = defaultdict(list)
    for first in graph.node:
        if is_convolution(first, (1, 1)) and len(readers[first.output[0]]) == 1:
            [second] = readers[first.output[0]]
            if is_convolution(second, (3, 3)) and _groups(first) == 1:
                channels = len(stored[first.input[1]])
                if _groups(second) == len(stored[second.input[1]]) == channels:
                    siblings[first.input[0], settings(first), settings(second)].append((first, second))

    replacements: dict[str, list[NodeProto]] = {}
    for heads in siblings.values():
        if len(heads) > 1:
            replacements |= {node.output[0]: [] for head in heads for node in head}
            replacements[heads[0][0].output[0]] = _stacked(graph, heads, stored)
    _set_nodes(graph, [new for node in graph.node for new in replacements.get(node.output[0], [node])])


def _groups(node: NodeProto) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)


def _stacked(
    graph: GraphProto, heads: list[tuple[NodeProto, NodeProto]], stored: dict[str, np.ndarray]
) -> list[NodeProto]:
    def constant(value: np.ndarray) -> str:
        name = f"merged_constant_{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    edges = np.cumsum([0, *(len(stored[first.input[1]]) for first, _ in heads)], dtype=np.int64)
    spare = int(-edges[-1] % _CHANNEL_BLOCK)
    nodes = []
    source = heads[0][0].input[0]
    for layer, groups in zip(zip(*heads, strict=True), (1, int(edges[-1]) + spare), strict=True):
        inputs = [source]
        for position in (1, 2):  # the kernels, then the biases
            stack = np.concatenate([stored[node.input[position]] for node in layer])
            inputs.append(constant(np.pad(stack, [(0, spare)] + [(0, 0)] * (stack.ndim - 1))))
        source = f"merged_{layer[0].output[0]}"
        nodes.append(helper.make_node("Conv", inputs, [source], group=groups))
        nodes[-1].attribute.extend(attribute for attribute in layer[0].attribute if attribute.name != "group")
    for index, (_, second) in enumerate(heads):
        start, stop, axis = (
            constant(np.array([value], np.int64)) for value in (*edges[index : index + 2], 1)
        )
        nodes.append(helper.make_node("Slice", [source, start, stop, axis], second.output))
    return nodes
