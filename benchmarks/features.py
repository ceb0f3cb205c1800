"""What judging real retrains costs, through every interface, on few photographs and on many.

Run: python benchmarks/features.py [PHOTOGRAPHS...]

The models give points, and the labels have groups. A run that finds its detections in the cache takes only
facegate's own time.
"""

import os
import sys
from itertools import chain, islice

import cv2
from harness import Project, Run

from facegate.evaluation.datasets import DatasetConfig, load_dataset

SEEDS = [f"{os.environ['FACEGATE_ASSETS']}/retrains/seed-{seed}.onnx" for seed in (1, 2, 3)]
DISTORTIONS = "[distortions]\njpeg = [10, 40]\nresolution = [25, 50]\nclose_up = [40, 80]\n"


def with_photographs(count: int) -> Project:
    project, rows = Project(""), ["image,x1,y1,x2,y2,event"]
    (project.path / "photos").mkdir()
    datasets = (load_dataset(DatasetConfig(name=name, max_side=320)) for name in ("wider-val", "wider-train"))
    for number, sample in enumerate(islice(chain.from_iterable(one.samples for one in datasets), count)):
        cv2.imwrite(str(project.path / f"photos/{number}.jpg"), sample.load()[..., ::-1])
        rows += [f"{number}.jpg,{','.join(map(str, face))},e{number % 8}" for face in sample.faces.tolist()]
    (project.path / "faces.csv").write_text("\n".join(rows))
    return project


def run_all(count: int) -> dict[str, Run]:
    project = with_photographs(count)

    def configure(weights: str, match: str = "iou") -> None:
        project.config.write_text(
            f"[dataset]\nlabels = 'faces.csv'\nimages = 'photos'\n{DISTORTIONS}"
            f"[detectors.model]\nkind = 'onnx'\nweights = '{weights}'\n"
            f"[gate]\nmatch = '{match}'\nbaselines = '{match}'\n"
        )

    compare = "compare", *SEEDS, "--config=facegate.toml"
    configure(SEEDS[0])
    runs = {"compare --full of three, empty cache": project.facegate(*compare, "--full", status=None)}
    runs["compare --full of three"] = project.facegate(*compare, "--full", status=None)
    runs["compare of three"] = project.facegate(*compare, status=None)
    runs["report of that"] = project.facegate("report", "facegate-report", status=None)
    runs["record"] = project.facegate("record")
    runs["run, unchanged"] = project.facegate("run")
    configure(SEEDS[1])
    runs |= {f"a retrain, {name}": run(status=None) for name, run in project.interfaces(quick=False).items()}
    runs["a retrain, run --quick"] = project.facegate("run", "--quick", status=None)
    runs["a retrain, record"] = project.facegate("record", "--accept=An equal retrain")
    runs["calibrate"] = project.facegate("calibrate", *SEEDS, status=None)
    configure(SEEDS[0], "cover")
    project.facegate("record")
    configure(SEEDS[1], "cover")
    runs["a retrain, by cover"] = project.facegate("run", status=None)
    runs["compare of two without labels, empty cache"] = project.facegate(
        "compare", *SEEDS[:2], "--config=facegate.toml", "--images=photos", "--no-cache", status=None
    )
    return runs


def main(counts: list[int]) -> None:
    columns = [run_all(count) for count in counts]
    print(f"| Run | {' | '.join(f'{count:,} photographs' for count in counts)} |")
    for name in columns[0]:
        cells = (f"{runs[name].seconds:.1f} s, {runs[name].megabytes:.0f} MB" for runs in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [30, 1000])
