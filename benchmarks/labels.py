"""Peak memory and time of loading 100 images from a large COCO file.

Run: python benchmarks/labels.py [megabytes]
"""

import json
import random
import sys
from pathlib import Path
from typing import NamedTuple

from harness import Project
from PIL import Image

LOAD = """
from facegate.evaluation.datasets import DatasetConfig, load_dataset
load_dataset(DatasetConfig(labels="faces.json", only=[f"{number:012}.png" for number in range(100)]))
"""


class Kind(NamedTuple):
    boxes_per_image: int
    polygon_corners: int


def write_labels(path: Path, kind: Kind, megabytes: float) -> int:
    """Returns the number of boxes. Written in pieces, since a child's peak memory starts at its parent's."""
    chance = random.Random(0)
    boxes = images = 0
    with path.open("w") as file:
        file.write('{"categories": [{"id": 1, "name": "face"}], "annotations": [')
        separator = ""
        while file.tell() + 80 * images < megabytes * 1e6:
            for _ in range(kind.boxes_per_image):
                box = [round(chance.uniform(10, 200), 2) for _ in range(4)]
                annotation = {"id": boxes, "image_id": images, "category_id": 1, "bbox": box, "iscrowd": 0}
                if kind.polygon_corners:
                    annotation["segmentation"] = [box[:2] * kind.polygon_corners]
                file.write(separator + json.dumps(annotation))
                separator = ", "
                boxes += 1
            images += 1
        file.write('], "images": [')
        separator = ""
        for number in range(images):
            image = {"id": number, "file_name": f"{number:012}.png", "width": 640, "height": 480}
            file.write(separator + json.dumps(image))
            separator = ", "
        file.write("]}")
    return boxes


def measure(kind: Kind, megabytes: float) -> None:
    project = Project("")
    for number in range(100):
        Image.new("L", (640, 480)).save(project.path / f"{number:012}.png")
    boxes = write_labels(project.path / "faces.json", kind, megabytes)
    size = (project.path / "faces.json").stat().st_size
    run = project.run("-c", LOAD)
    peak = run.megabytes * 2**20
    print(
        f"{kind}: {size / 1e6:.0f} MB, {boxes:,} boxes: {run.seconds:.1f} s, "
        f"whole process {peak / 1e6:.0f} MB, {peak / size:.1f}× the file"
    )


if __name__ == "__main__":
    for each in (Kind(7, 25), Kind(12, 0), Kind(1, 0)):
        measure(each, float(sys.argv[1]) if sys.argv[1:] else 200)
