"""Each family's landmark_error on WIDER FACE training photographs, against RetinaFace's labels.

Needs FACEGATE_ASSETS, with `wider/wider_face_split/train_landmarks.txt` and the files named below.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from facegate.detectors import detector_class
from facegate.detectors.boxes import points_of
from facegate.evaluation.chart import Figure
from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.metrics import landmark_errors, score_image
from facegate.evaluation.report.figures import sensitivity_figure
from facegate.evaluation.report.outputs import draw_all
from facegate.evaluation.report.overview import Overview

ASSETS = Path(os.environ["FACEGATE_ASSETS"])
MODELS = {
    "`yunet`": ("yunet", None),
    "`scrfd`, 500M": ("scrfd", "scrfd/scrfd_500m_kps.onnx"),
    "`mtcnn`": ("mtcnn", None),
    "`retinaface`": ("retinaface", None),
    "`onnx`: YuNet-n, January 2023": ("onnx", "releases/yunet_n_dynamic_2023-01.onnx"),
    "`onnx`: SCRFD 2.5G": ("onnx", "scrfd/scrfd_2.5g_kps.onnx"),
    "`onnx`: RetinaFace at 640×640": ("onnx", "releases/retinaface_mnet25_640.onnx"),
    "`onnx`: YOLOv5-face 500M at 320×320": ("onnx", "releases/yolo5face_500m_320x320.onnx"),
    "`onnx`: a small network in Ultralytics' layout": ("onnx", "retrains/seed-1.onnx"),
}
LARGE_ERROR = 0.1
CURVES = f"""
[dataset]
labels = '{ASSETS}/wider/wider_face_split/train_landmarks.txt'
images = '{ASSETS}/wider/WIDER_train/images'
sample = 60
max_side = 400

[detectors]
yunet.kind = "yunet"
scrfd = {{kind = "scrfd", weights = '{ASSETS}/scrfd/scrfd_500m_kps.onnx'}}
retinaface.kind = "retinaface"

[distortions]
uniform_noise = [0, 12, 24, 36, 48, 60]
gaussian_blur = [0.4, 1, 2.3, 3.6, 4.5, 6]
"""


def main() -> None:
    labels, images = (
        ASSETS / "wider/wider_face_split/train_landmarks.txt",
        ASSETS / "wider/WIDER_train/images",
    )
    samples = load_dataset(DatasetConfig(labels=labels, images=images, sample=200, max_side=640)).samples
    pixels = [sample.load() for sample in samples]
    errors = {}
    for name, (kind, weights) in MODELS.items():
        detect = (
            detector_class(kind).model_validate({"weights": weights and ASSETS / weights}).load_with_points(1)
        )
        per_image = []
        for sample, image in zip(samples, pixels, strict=True):
            score = score_image(sample.faces, sample.ignored, detect(image), sample.width, sample.height)
            hits = score.matches >= 0
            faces, points = score.matches[hits], points_of(score.detections[hits])
            per_image.append(np.full(len(sample.faces), np.nan))
            per_image[-1][faces] = landmark_errors(points, sample.points[faces], sample.faces[faces])
        errors[name] = np.concatenate(per_image)
    by_all = np.isfinite([*errors.values()]).all(axis=0)
    print(f"| Detector | Faces found, of {by_all.size} | `landmark_error` | Over {LARGE_ERROR:.2f} ", end="")
    print(f"| On the {by_all.sum()} faces that all find |\n|---|---|---|---|---|")
    for name, values in errors.items():
        found = values[np.isfinite(values)]
        figures = f"{found.mean():.3f} | {(found > LARGE_ERROR).mean():.1%} | {values[by_all].mean():.3f}"
        print(f"| {name} | {len(found)} | {figures} |")


def plot() -> None:
    """The gate's own curves of landmark_error, side by side."""
    with TemporaryDirectory() as folder:
        config = Path(folder, "facegate.toml")
        config.write_text(CURVES)
        overview = Overview(run_gate(config, update=True))
    panels = [
        panel
        for name in overview.plotted
        for panel in sensitivity_figure(overview, name).panels
        if panel.y_label == "landmark error"
    ]
    drawings = draw_all([Figure("landmarks", "Landmark error under noise and blur", panels)])
    (Path(__file__).parents[1] / "docs/images/landmarks.png").write_bytes(drawings["landmarks"].png)


if __name__ == "__main__":
    main()
    plot()
