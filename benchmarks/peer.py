"""The peer: a loop of NRTK perturbers, cv2.FaceDetectorYN on its own threads, and pycocotools.

sweeps.py runs it with a JSON file that lists the images, their labels and the levels.
"""

import json
import math
import sys
from pathlib import Path

import cv2
from models import OpenCvYuNet
from nrtk.impls.perturb_image.photometric.blur import AverageBlurPerturber, GaussianBlurPerturber
from nrtk.impls.perturb_image.photometric.enhance import BrightnessPerturber, ContrastPerturber
from nrtk.impls.perturb_image.photometric.noise import GaussianNoisePerturber
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

PERTURBERS = {
    "brightness": lambda level: BrightnessPerturber(factor=level / 50),
    "contrast": lambda level: ContrastPerturber(factor=math.tan(level * math.pi / 200)),
    "box_blur": lambda level: AverageBlurPerturber(
        ksize=round(level * 8.96) | 1
    ),  # of the mean side of 1024×768
    "gaussian_blur": lambda level: GaussianBlurPerturber(ksize=2 * math.ceil(3 * level) + 1),
    "gaussian_noise": lambda level: GaussianNoisePerturber(seed=0, var=level),
}


def main(work: dict) -> None:
    detector, images = OpenCvYuNet(work["weights"]), [cv2.imread(path) for path in work["images"]]
    boxes = [(number, box) for number, faces in enumerate(work["faces"]) for box in faces]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": number} for number in range(len(images))],
        "categories": [{"id": 1}],
        "annotations": [
            {
                "id": id,
                "image_id": number,
                "category_id": 1,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            for id, (number, box) in enumerate(boxes, 1)
        ],
    }
    truth.createIndex()
    for perturber in [
        None,
        *(PERTURBERS[name](level) for name in work["levels"] for level in work["levels"][name]),
    ]:
        found = []
        for number, image in enumerate(images):
            rows = detector(perturber(image=image)[0] if perturber else image)
            for *box, score in [] if rows is None else rows.tolist():
                found.append({"image_id": number, "category_id": 1, "bbox": box, "score": score})
        if found:
            scorer = COCOeval(truth, truth.loadRes(found), "bbox")
            scorer.params.iouThrs = scorer.params.iouThrs[:1]
            scorer.evaluate()
            scorer.accumulate()


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
