"""The report at its largest: five detectors that lose faces at every level, each on other photographs."""

import json

from harness import Project, photographs, python_detector

from facegate.evaluation.config import load_config
from facegate.evaluation.datasets import load_dataset


def config(*, worse: bool) -> str:
    settings = (
        f"normalized = true\nparams = {{blind_on = {number if worse else -number - 1}}}"
        for number in range(5)
    )
    return photographs(10) + "".join(
        python_detector(f"model{n}", "Replay", text) for n, text in enumerate(settings)
    )


def main() -> None:
    project = Project(config(worse=False))
    samples = load_dataset(load_config(project.config).dataset).samples
    labels = [(sample.faces / ([sample.width, sample.height] * 2)).tolist() for sample in samples]
    (project.path / "labels.json").write_text(json.dumps(labels))
    project.pytest("--snapshot-update")
    project.config.write_text(config(worse=True))
    project.pytest(status=1)
    failed = sum(level["verdict"] == "regressed" for level in project.results()["levels"])
    run = project.facegate("report", "facegate-report", status=1)
    page = (project.path / "facegate-report/index.html").read_text()
    print(
        f"{failed} levels failing: `facegate report` takes {run.seconds:.1f} s; "
        f"the page has {len(page) / 1e6:.1f} MB and {page.count('<img')} pictures"
    )


if __name__ == "__main__":
    main()
