"""A torch model's images per second in the gate, against its own rate. Without a GPU it runs on the CPU.

Run: python benchmarks/gpu.py [PHOTOGRAPHS], after python benchmarks/verdicts/train.py seed-22
"""

import shutil
import sys
import time
from itertools import batched
from pathlib import Path

from harness import Project, photographs

from facegate.evaluation.config import load_config
from facegate.evaluation.datasets import load_dataset
from facegate.evaluation.threads import cores

HERE = Path(__file__).parent
WEIGHTS = HERE.absolute() / "verdicts/models/seed-22.onnx"
BATCH = 32


def configure(project: Project, count: int, batch: int, tf32: bool) -> None:
    project.config.write_text(
        f"{photographs(count)}max_side = 640\n[detectors.torch]\nkind = 'python'\nbatch = {batch}\n"
        f"call = 'torch_model:TorchModel'\nparams = {{weights = '{WEIGHTS}', tf32 = {str(tf32).lower()}}}"
    )


def own_rate(project: Project) -> float:
    """On images that lie ready in its own process."""
    sys.path.append(str(project.path))
    from torch_model import TorchModel

    images = [sample.load().copy() for sample in load_dataset(load_config(project.config).dataset).samples]
    model, batches = TorchModel(str(WEIGHTS)), list(batched(images * 10, BATCH, strict=False))
    model(list(batches[0]))
    start = time.perf_counter()
    for batch in batches:
        model(list(batch))
    return 10 * len(images) / (time.perf_counter() - start)


def main(count: int) -> None:
    project = Project("")
    shutil.copy(HERE / "torch_model.py", project.path)
    shutil.copy(HERE / "verdicts/train.py", project.path)
    configure(project, count, BATCH, tf32=True)
    print(f"the model by itself: {own_rate(project):.0f} images per second", flush=True)
    for name, run in {
        "facegate record": lambda: project.facegate("record"),
        f"pytest -n {cores()}": lambda: project.pytest(f"-n{cores()}"),
    }.items():
        project.empty_cache()
        seconds, results = run().seconds, project.results()
        inferences = results["inferences"]
        busy = (
            inferences
            * sum(level["seconds_per_image"] for level in results["levels"])
            / len(results["levels"])
        )
        print(
            f"{name}: {inferences / seconds:.0f} per second, for {seconds:.0f} s; {busy:.0f} s in the model"
        )
    configure(project, count, 7, tf32=False)
    project.facegate("run", status=None)
    [release] = project.results()["releases"]
    print(
        f"another batch and no TF32: {release['verdict']}, {release['lost']} lost, {release['gained']} gained"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
