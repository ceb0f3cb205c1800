"""Whether a run and a baseline measured the same thing."""

from typing import Any

import numpy as np

from ..datasets import Dataset
from ..files import fingerprint
from .baseline import Baseline

_DAMAGE_TOLERANCE = 0.02
"""Grey levels. Processors round a few pixels differently; another formula moves the means further."""


def list_images(dataset: Dataset) -> list[list[str]]:
    return [
        [
            sample.name,
            sample.digest[:16],
            fingerprint(
                [np.rint(boxes * 100).astype(int).tolist() for boxes in (sample.faces, sample.ignored)]
            ),
        ]
        for sample in dataset.samples
    ]


def describe_dataset(dataset: Dataset, images: list[list[str]]) -> dict[str, Any]:
    faces = sum(len(sample.faces) for sample in dataset.samples)
    return {"images": len(images), "faces": faces, "fingerprint": fingerprint(images)}


def obstacles(
    baseline: Baseline, header: dict[str, Any], images: list[list[str]], line: dict[str, Any]
) -> list[str]:
    """What changed besides the detector, in words."""
    found = (
        _dataset_changes(baseline.images, images) if baseline.header["dataset"] != header["dataset"] else []
    )
    if baseline.header["seed"] != header["seed"]:
        found.append(f"the seed changed from {baseline.header['seed']} to {header['seed']}")
    old, new = baseline.header["distortion"], header["distortion"]
    for part, what in ("definition", f"the definition of {new['name']}"), ("study", "the study's set-up"):
        if old.get(part) != new.get(part):
            found.append(f"{what} changed from {old.get(part)!r} to {new.get(part)!r}")
    before = baseline.levels.get(line["level"], {}).get("damage")
    if not found and before and not np.allclose(before, line["damage"], rtol=0, atol=_DAMAGE_TOLERANCE):
        found.append(f"the definition of {new['name']} changed, or it is not seeded: it gives other pixels")
    return found


def _dataset_changes(before: list[list[str]], now: list[list[str]]) -> list[str]:
    old, new = ({name: rest for name, *rest in images} for images in (before, now))
    shared = old.keys() & new.keys()
    groups = {
        "images were added": new.keys() - shared,
        "images were removed": old.keys() - shared,
        "images changed": {name for name in shared if old[name][0] != new[name][0]},
        "labels changed": {name for name in shared if old[name][1] != new[name][1]},
    }
    return [
        f"{what} ({', '.join(sorted(names)[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)})"
        for what, names in groups.items()
        if names
    ] or ["the dataset changed"]
