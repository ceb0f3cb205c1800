"""Each family's landmark_error on WIDER FACE training photographs, against RetinaFace's labels.

Needs FACEGATE_ASSETS, with `wider/wider_face_split/train_landmarks.txt` and the files named below.
"""

import os
from pathlib import Path

import numpy as np

from facegate.detectors import detector_class
from facegate.detectors.boxes import points_of
from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.metrics import landmark_errors, score_image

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


if __name__ == "__main__":
    main()
