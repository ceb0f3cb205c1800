"""Many images, a crowded image, and very large images.

Run: python benchmarks/scale.py [images] [quick] [crowd] [large]
"""

import sys
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from harness import FIRST_RECORDING, Project, python_detector

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.datasets.known import fetch_known
from facegate.evaluation.metrics import score_image, summarise


def images() -> None:
    samples = load_dataset(DatasetConfig(name="wider-val", sample=400)).samples
    folder, runs = Path(fetch_known("wider-val")["images"]), []
    for count in 400, 4000:
        project = Project(
            '[dataset]\nformat = "csv"\nlabels = "faces.csv"\n'
            + python_detector("trivial", "trivial")
            + "[distortions]\njpeg = [40]\ngaussian_noise = [0.01]\nbrightness = [20]\n"
        )
        rows = ["image,x1,y1,x2,y2"]
        for number, sample in enumerate(islice(cycle(samples), count)):
            # Bytes after its end make each copy another image to the gate.
            (project.path / f"{number}.jpg").write_bytes((folder / sample.name).read_bytes() + b"%d" % number)
            rows += [f"{number}.jpg,{','.join(map(str, face))}" for face in sample.faces.tolist()]
        (project.path / "faces.csv").write_text("\n".join(rows))
        runs.append(project.pytest(*FIRST_RECORDING))
        print(f"{count} images: {runs[-1].seconds:.1f} s, largest process {runs[-1].megabytes:.0f} MB")
    print(f"ten times the images: {runs[1].seconds / runs[0].seconds:.1f}× the time")


def quick() -> None:
    """Few levels, so that a share of the images for each would be most of them."""
    samples = load_dataset(DatasetConfig(name="wider-val", sample=100, max_side=160)).samples
    project = Project(
        '[dataset]\nformat = "csv"\nlabels = "faces.csv"\n'
        + python_detector("trivial", "trivial")
        + "[distortions]\njpeg = [10, 40]\nbrightness = [20]\n"
    )
    files, rows = [cv2.imencode(".jpg", one.load())[1].tobytes() for one in samples], ["image,x1,y1,x2,y2"]
    for number, file in enumerate(islice(cycle(files), 20_000)):
        (project.path / f"{number}.jpg").write_bytes(file + b"%d" % number)
        rows.append(f"{number}.jpg,0,0,80,50")
    (project.path / "faces.csv").write_text("\n".join(rows))
    project.facegate("record")
    for arguments in ["run"], ["run", "--quick"]:
        seconds = project.facegate(*arguments, "--no-cache").seconds
        inferences = project.results()["inferences"]
        print(f"20,000 images, {' '.join(arguments)}: {seconds:.0f} s for {inferences} inferences")


def crowd() -> None:
    chance = np.random.default_rng(0)
    corners = chance.random((2000, 2)) * (3950, 2950)
    faces = np.hstack([corners, corners + chance.uniform(10, 50, (2000, 2))])
    found = np.column_stack(
        [faces[chance.integers(2000, size=5000)] + chance.normal(0, 2, (5000, 4)), chance.random(5000)]
    )
    start = time.perf_counter()
    summarise([score_image(faces, faces[:0], found, 4000, 3000)])
    print(f"2,000 faces and 5,000 detections on 4000×3000: {time.perf_counter() - start:.2f} s")


def large() -> None:
    """A model's own memory is left out, by a trivial one."""
    project = Project(
        '[dataset]\nformat = "csv"\nlabels = "faces.csv"\n' + python_detector("trivial", "trivial")
    )
    rows = ["image,x1,y1,x2,y2"]
    for number, sample in enumerate(load_dataset(DatasetConfig(name="wider-val", sample=2)).samples):
        cv2.imwrite(str(project.path / f"{number}.jpg"), cv2.resize(sample.load(), (6000, 4000)))
        rows.append(f"{number}.jpg,0,0,3000,2000")
    (project.path / "faces.csv").write_text("\n".join(rows))
    for name, run in (
        ("pytest", project.pytest("--snapshot-update")),
        ("facegate run", project.facegate("run")),
    ):
        print(
            f"two photographs of 24 MP, {name}: {run.seconds:.1f} s, largest process {run.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (images, quick, crowd, large)}
    for name in sys.argv[1:] or parts:
        parts[name]()
