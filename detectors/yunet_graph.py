"""Rewrites of YuNet's ONNX graph that keep its boxes: any input size, and less work."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from .onnx_messages import Graph, Model, add_constant, float_constants, make_node, make_value

# onnxruntime's vectorised convolutions compute this many channels at once, however few are wanted.
_CHANNEL_BLOCK = 8


def prepared(path: Path, outputs: list[str]) -> bytes:
    """The model in `path`, taking any size and computing only `outputs`."""
    model = Model.FromString(path.read_bytes())
    graph = model.graph
    if absent := sorted(set(outputs) - {output.name for output in graph.output}):
        raise ValueError(f"it has no output {', '.join(absent)}")
    # The channels stay fixed: without them onnxruntime pools in its slow layout.
    graph.input[0].CopyFrom(make_value(graph.input[0].name, [1, 3, "height", "width"]))
    del graph.value_info[:], graph.output[:]
    graph.output.extend(make_value(name) for name in outputs)
    _drop_unused(graph)
    _merge_heads(graph)
    return model.SerializeToString()


def _set_nodes(graph: Any, nodes: list[Any]) -> None:
    replacement = Graph(node=nodes)
    del graph.node[:]
    graph.node.extend(replacement.node)


def _drop_unused(graph: Any) -> None:
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    _set_nodes(graph, kept[::-1])


def _merge_heads(graph: Any) -> None:
    """A head is a 1×1 convolution and a depthwise one. Stack those of one feature map, and slice after."""
    stored = float_constants(graph)
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)

    def is_convolution(node: Any, kernel: tuple[int, int]) -> bool:
        with_bias = node.op_type == "Conv" and len(node.input) == 3
        return (
            with_bias and set(node.input[1:]) <= stored.keys() and stored[node.input[1]].shape[2:] == kernel
        )

    siblings = defaultdict(list)
    for first in graph.node:
        if is_convolution(first, (1, 1)) and _groups(first) == 1 and len(readers[first.output[0]]) == 1:
            [second] = readers[first.output[0]]
            channels = len(stored[first.input[1]])
            if is_convolution(second, (3, 3)) and _groups(second) == len(stored[second.input[1]]) == channels:
                siblings[first.input[0], str(_geometry(first)), str(_geometry(second))].append(
                    (first, second)
                )

    replacements: dict[str, list[Any]] = {}
    for heads in siblings.values():
        if len(heads) > 1:
            replacements |= {node.output[0]: [] for head in heads for node in head}
            replacements[heads[0][0].output[0]] = _stacked(graph, heads, stored)
    _set_nodes(graph, [new for node in graph.node for new in replacements.get(node.output[0], [node])])


def _groups(node: Any) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)


def _geometry(node: Any) -> list[Any]:
    return [attribute for attribute in node.attribute if attribute.name != "group"]


def _stacked(graph: Any, heads: list[tuple[Any, Any]], stored: dict[str, np.ndarray]) -> list[Any]:
    edges = np.cumsum([0, *(len(stored[first.input[1]]) for first, _ in heads)]).tolist()
    spare = -edges[-1] % _CHANNEL_BLOCK
    nodes = []
    source = heads[0][0].input[0]
    for layer, groups in zip(zip(*heads, strict=True), (1, edges[-1] + spare), strict=True):
        inputs = [source]
        for position in (1, 2):  # the kernels, then the biases
            stack = np.concatenate([stored[node.input[position]] for node in layer])
            inputs.append(add_constant(graph, np.pad(stack, [(0, spare)] + [(0, 0)] * (stack.ndim - 1))))
        source = f"merged_{layer[0].output[0]}"
        nodes.append(make_node("Conv", inputs, source, group=groups))
        nodes[-1].attribute.extend(_geometry(layer[0]))
    for index, (_, second) in enumerate(heads):
        start_stop_axis = [add_constant(graph, [value]) for value in (*edges[index : index + 2], 1)]
        nodes.append(make_node("Slice", [source, *start_stop_axis], second.output[0]))
    return nodes
