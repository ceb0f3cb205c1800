"""How coarsely a quantised graph gives its outputs. This imports the onnx package."""

import numpy as np
from onnx import load_model_from_string, numpy_helper

_ONLY_MOVE_VALUES = {
    *("Identity", "Cast", "Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Expand"),
    *("Slice", "Split", "Gather", "GatherElements"),
}


def output_steps(model: bytes) -> dict[str, float]:
    """By output, the least difference that two of its values can have. It is 0 if they are not quantised."""
    graph = load_model_from_string(model).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    steps: dict[str, float] = {}
    for node in graph.node:  # ONNX lists a node after those that it reads
        step = 0.0
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
        elif node.op_type == "DequantizeLinear" and node.input[1] in constants:
            step = float(np.min(numpy_helper.to_array(constants[node.input[1]])))
        elif node.op_type == "Concat":
            step = min(steps.get(name, 0.0) for name in node.input)
        elif node.op_type == "ScatterND":  # how an export with NMS fills its output
            step = steps.get(node.input[2], 0.0)
        elif node.op_type in _ONLY_MOVE_VALUES:
            step = steps.get(node.input[0], 0.0)
        steps |= dict.fromkeys(node.output, step)
    return {output.name: steps.get(output.name, 0.0) for output in graph.output}
