"""The tables of docs/sensitivity-results.md, and the first paper's two open questions.

`make paper` runs this after the experiment, whose results and cached detections it reads.
"""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from facegate.detectors.haar import Haar
from facegate.evaluation.config import Config, DetectorEntry, load_config
from facegate.evaluation.gate.results import Results, read_results
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.metrics import AREA_METRICS

FOLDER = Path(__file__).parent
PAPERS_SIX = ("brightness", "contrast", "resolution", "box_blur", "uniform_noise", "occlusion")
HAAR_PARAMETERS = ((1.05, 3), (1.05, 6), (1.05, 12), (1.1, 3), (1.2, 3))
HARSH = {"clean": 0, "contrast": 90, "uniform_noise": 60}
BOX_SCALES = ((1.25, 1.25), (1.0, 1.0), (0.9, 0.9), (0.8, 0.8))


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")


def values(results: Results, detector: str, distortion: str, metric: str) -> list[float]:
    return [
        one.metrics[metric]
        for one in results.levels
        if (one.detector, one.distortion) == (detector, distortion)
    ]


def areas(results: Results, detector: str) -> list[float]:
    return [values(results, detector, "clean", metric)[0] for metric in AREA_METRICS]


def at(config: Config, levels: dict[str, float]) -> Config:
    return replace(
        config,
        distortions={name: replace(config.distortions[name], levels=(levels[name],)) for name in levels},
    )


def main() -> None:
    config, results = (
        load_config(FOLDER / "facegate.toml"),
        read_results(FOLDER / "facegate-report/results.json"),
    )
    row("Detector", *AREA_METRICS, *PAPERS_SIX)
    for name in config.detectors:
        row(
            name,
            *areas(results, name),
            *(fmean(values(results, name, other, "area_iou")) for other in PAPERS_SIX),
        )

    detectors = {}
    for factor, neighbours in HAAR_PARAMETERS:
        table = {"scale_factor": factor, "min_neighbors": neighbours}
        detectors[f"{factor}, {neighbours}"] = DetectorEntry("haar", table, Haar(**table))
    results = run_gate(replace(at(config, HARSH), detectors=detectors))
    row("Scale factor, neighbours", *AREA_METRICS, "false positives per image", *list(HARSH.items())[1:])
    for name in detectors:
        harsh = (values(results, name, other, "area_iou")[0] for other in list(HARSH)[1:])
        row(name, *areas(results, name), *values(results, name, "clean", "false_positives_per_image"), *harsh)

    row("box_scale", *config.detectors)
    for scale in BOX_SCALES:
        results = run_gate(
            replace(at(config, {"clean": 0}), dataset=config.dataset.model_copy(update={"box_scale": scale}))
        )
        row(
            scale[0],
            *(" / ".join(f"{value:.2f}" for value in areas(results, name)) for name in config.detectors),
        )


if __name__ == "__main__":
    main()
