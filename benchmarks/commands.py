"""Every command and interface, on a tiny suite and on a large one, against starting Python with OpenCV.

Run: python benchmarks/commands.py

The detector is trivial, so all of the time is facegate's own.
"""

from pathlib import Path

from harness import Project, Run, photographs, python_detector

from facegate.evaluation.config import load_config
from facegate.evaluation.datasets import load_dataset
from facegate.evaluation.datasets.known import fetch_known

SUITES = {
    "2 images, 2 levels": (2, "[distortions]\njpeg = [40]\n"),
    "200 images, 7 levels": (
        200,
        "[distortions]\njpeg = [10, 40, 90]\ngaussian_noise = [0.001, 0.01, 0.1]\n",
    ),
}


def run_all(images: int, distortions: str) -> dict[str, Run]:
    project = Project(photographs(images) + python_detector("trivial", "trivial") + distortions)
    samples = load_dataset(load_config(project.config).dataset).samples
    faces = {sample.name: sample.faces.tolist() for sample in samples}
    rows = [f"{name},{','.join(map(str, face))}" for name in faces for face in faces[name]]
    (project.path / "faces.csv").write_text("\n".join(["image,x1,y1,x2,y2", *rows]))
    (project.path / "boxes.txt").write_text(
        "".join(f"{name}\n1\n0 0 9 9 1\n" for name in faces if faces[name])
    )
    photograph = str(Path(fetch_known("wider-val")["images"], samples[0].name))
    runs = {
        "import cv2": project.run("-c", "import cv2"),
        "--help": project.facegate("--help"),
        "init": project.facegate("init"),
        "record": project.facegate("record", "--accept=A stand-in may find no face"),
    }
    (project.path / "test_facegate.py").unlink()
    runs |= {name: run() for name, run in project.interfaces(quick=False).items()}
    return runs | {
        "run --quick": project.facegate("run", "--quick"),
        "report": project.facegate("report", "facegate-report"),
        "check": project.facegate("check", status=None),
        "compare": project.facegate("compare", "trivial", "trivial"),
        "show": project.facegate("show", "trivial", "jpeg", "40", samples[0].name),
        "score": project.facegate("score", "--labels=faces.csv", "--predictions=boxes.txt"),
        "niqe": project.facegate("niqe", photograph),
    }


def main() -> None:
    suites = [run_all(*suite) for suite in SUITES.values()]
    print(f"| Command | {' | '.join(SUITES)} |")
    for name in suites[0]:
        cells = (
            f"{runs[name].seconds:.1f} s, {runs[name].seconds / runs['import cv2'].seconds:.0f}×, "
            f"{runs[name].megabytes:.0f} MB"
            for runs in suites
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
