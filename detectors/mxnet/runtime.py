"""Running an MXNet checkpoint, on onnxruntime or on mxnet itself."""

import json
import os
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from ..assets import RESEARCH_ONLY
from ..base import DetectorError
from ..onnx.session import OnnxDetector, Session, onnx_libraries
from ..weights import existing, finite, reading
from .checkpoint import Checkpoint

type Network = Callable[[dict[str, np.ndarray]], list[np.ndarray]]
"""Inputs by name -> the checkpoint's outputs, in order."""
MXNET_INSTALL = "--no-deps mxnet==1.9.1 setuptools"
"""Its last release asks for numpy 1, and imports `distutils`, which setuptools provides."""
_GONE_FROM_NUMPY = (
    *("Inf", "NAN", "NaN", "NINF", "PINF", "NZERO", "PZERO"),
    *("alltrue", "in1d", "msort", "product", "round_", "sometrue", "trapz"),
    *("mirr", "npv", "pmt", "ppmt", "pv", "rate"),
)
"""mxnet copies these names as it is imported. Nothing that runs a checkpoint uses them."""


class MxnetDetector(OnnxDetector):
    """A detector whose weights are MXNet checkpoints."""

    terms: ClassVar[str] = RESEARCH_ONLY

    runtime: Literal["onnxruntime", "mxnet"] = "onnxruntime"

    def libraries(self) -> list[str]:
        return onnx_libraries(self.providers) if self.uses_onnxruntime() else ["mxnet"]

    def network(self, checkpoint: Checkpoint, threads: int | None) -> Network:
        with reading(checkpoint.source, f"a checkpoint that {self.runtime} can run"):
            if self.runtime == "mxnet":
                return _on_mxnet(checkpoint, threads)
            from .to_onnx import translate

            session = Session(translate(checkpoint), checkpoint.source, self.providers, threads)
        return lambda inputs: session.run(None, inputs)


def symbol_beside(params: Path) -> Path:
    """MXNet saves NAME-0005.params beside NAME-symbol.json."""
    return existing(params.with_name(f"{params.stem.rsplit('-', 1)[0]}-symbol.json"))


def import_mxnet(threads: int | None = None) -> Any:
    # mxnet reads these once, as it starts. Unbounded, it keeps kernels for every image size it has seen.
    os.environ.setdefault("MXNET_MKLDNN_CACHE_NUM", "256")
    os.environ.setdefault("MXNET_SUBGRAPH_VERBOSE", "0")  # or it logs a line per image
    if threads:
        os.environ["MXNET_OMP_MAX_THREADS"] = str(threads)
    lent = [name for name in _GONE_FROM_NUMPY if name not in vars(np)]
    np.__dict__.update(dict.fromkeys(lent))
    try:
        with warnings.catch_warnings(action="ignore"):  # of its own age, and nothing a user can act on
            return import_module("mxnet")
    except (ImportError, AttributeError, OSError) as error:
        raise DetectorError(
            f'runtime = "mxnet" needs `pip install {MXNET_INSTALL}`. '
            f'Or use runtime = "onnxruntime".\nCause: {error}'
        ) from error
    finally:
        for name in lent:
            delattr(np, name)


def _symbol_json(checkpoint: Checkpoint) -> str:
    layers = {layer.name for layer in checkpoint.layers}
    variables = dict.fromkeys(
        name for layer in checkpoint.layers for name in layer.inputs if name not in layers
    )
    order = [*variables, *(layer.name for layer in checkpoint.layers)]
    entries = {name: [index, 0, 0] for index, name in enumerate(order)}
    nodes: list[dict[str, Any]] = [{"op": "null", "name": name, "inputs": []} for name in variables]
    for layer in checkpoint.layers:
        inputs = [entries[name] for name in layer.inputs]
        nodes.append({"op": layer.operator, "name": layer.name, "attrs": layer.attributes, "inputs": inputs})
    return json.dumps(
        {
            "nodes": nodes,
            "arg_nodes": list(range(len(variables))),
            "heads": [entries[name] for name in checkpoint.outputs],
            "attrs": {"mxnet_version": ["int", 10901]},
        }
    )


def _on_mxnet(checkpoint: Checkpoint, threads: int | None) -> Network:
    mxnet = import_mxnet(threads)

    def copied(values: np.ndarray) -> Any:
        array = mxnet.nd.empty(values.shape)  # nd.array would go through a name that scipy is removing
        array[:] = values
        return array

    symbol = mxnet.sym.load_json(_symbol_json(checkpoint))
    arguments, states = (
        {name: copied(checkpoint.parameters[name]) for name in names if name in checkpoint.parameters}
        for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
    )

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        fed = {name: copied(value) for name, value in inputs.items()}
        executor = symbol.bind(mxnet.cpu(), arguments | fed, aux_states=states, grad_req="null")
        return finite([output.asnumpy() for output in executor.forward(is_train=False)], checkpoint.source)

    return run
