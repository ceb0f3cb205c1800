"""How often a working range is too wide, and a gap is claimed between equal groups, on planted detectors.

A planted detector finds a face if the face's ease exceeds the level's severity. Ease is the sum of a term for
the face's height, one for the face itself, and one that all the faces of an image share, so faces are lost
together. Crowds have the long tail of WIDER FACE's. The truth comes from 40,000 images.
"""

import sys
from typing import NamedTuple

import numpy as np

from facegate.evaluation.gate.evidence import Faces, Groups, Hits, Survey, SurveyedCurve
from facegate.evaluation.gate.evidence.groups import Group
from facegate.evaluation.gate.outcome.gaps import sure_gaps
from facegate.evaluation.gate.outcome.working_range import height_bands, working_range

LADDERS = 11
"""As many as the standard nine distortions have."""
KEPT = 0.995, 0.98, 0.95, 0.92, 0.895, 0.8, 0.5
"""The share of its clean recall that each level truly keeps. Every ladder has one just under the mark."""
RIGHT_WIDTH = sum(share >= 0.9 for share in KEPT)


class Planted(NamedTuple):
    crowds: float
    """The spread of the logarithm of an image's faces."""
    shared: float
    """The weight of the image's term, where the face's own has 1."""
    crowds_are_harder: float = 0


DETECTORS = {
    "one or two faces to an image": Planted(crowds=0.4, shared=1),
    "crowds": Planted(crowds=1.4, shared=1),
    "crowds, lost as whole images": Planted(crowds=1.4, shared=10),
    "crowds, which are lost first": Planted(crowds=1.4, shared=1, crowds_are_harder=0.4),
}


class Photographs:
    def __init__(self, planted: Planted, count: int, rng: np.random.Generator) -> None:
        self.faces = np.ceil(rng.lognormal(0, planted.crowds, count).clip(max=200)).astype(int)
        self.image = np.repeat(np.arange(count), self.faces)
        total = len(self.image)
        self.heights = 40 * rng.lognormal(0, 0.5, count)[self.image] * rng.lognormal(0, 0.3, total)
        shared = planted.shared * rng.standard_t(4, (LADDERS + 1, count))
        shared -= planted.crowds_are_harder * np.log(self.faces)
        self.ease = np.log(self.heights) + shared[:, self.image] + rng.logistic(0, 0.6, (LADDERS + 1, total))
        """On the clean image, and then under each ladder."""
        self.values = {
            "of the image": rng.integers(0, 2, count)[self.image],
            "of the face": rng.choice(4, total, p=[0.6, 0.25, 0.1, 0.05]),
        }


class Truth:
    def __init__(self, planted: Planted) -> None:
        world = Photographs(planted, 40_000, np.random.default_rng(0))
        self.least_ease = np.quantile(world.ease[0], 0.15)
        found, bands = world.ease[0] > self.least_ease, height_bands(world.heights)
        self.severities = np.quantile(world.ease[1:, found], 1 - np.array(KEPT))
        self.recall_of_band = np.bincount(bands, found) / np.maximum(np.bincount(bands), 1)

    def survey(self, photographs: Photographs, *, lost: float = 0) -> Survey:
        """`lost` is the share of one group's faces that it loses besides."""
        spared = np.random.default_rng(0).random(len(photographs.image)) >= lost
        clean = (photographs.ease[0] > self.least_ease) & (spared | (photographs.values["of the face"] != 1))
        everyone = np.ones(len(clean), bool)
        curves = {
            "clean": SurveyedCurve(levels=[(0, Hits(found=clean, counted=everyone))], sides=[], unchanged=0)
        }
        for ladder, ease in enumerate(photographs.ease[1:]):
            levels = [
                (level, Hits(found=clean & (ease > severity), counted=everyone))
                for level, severity in enumerate(self.severities, 1)
            ]
            curves[str(ladder)] = SurveyedCurve(
                levels=levels, sides=[[level for level, _ in levels]], unchanged=0
            )
        groups = [
            Group(
                attribute=name, value=str(value), faces=np.flatnonzero(values == value), images=0, shown=True
            )
            for name, values in photographs.values.items()
            for value in np.unique(values)
        ]
        return Survey(
            detector="planted",
            identity={},
            groups=Groups(
                faces_per_image=photographs.faces,
                unit_of_image=np.arange(len(photographs.faces)),
                groups=groups,
            ),
            faces=Faces(names=[], sizes=[], boxes=photographs.heights[:, None] * [0, 0, 1, 1]),
            curves=curves,
        )


def range_rates(planted: Planted, truth: Truth, images: int, runs: int) -> tuple[float, float]:
    """The runs in which any part of the range is too wide, and the share of the true range that is stated."""
    too_wide, widths = 0, []
    for run in range(runs):
        survey = truth.survey(Photographs(planted, images, np.random.default_rng([3, run])))
        spans, least_face, _ = working_range(survey)
        own = [span.high or 0 for span in spans]
        is_too_small = least_face is not None and (
            truth.recall_of_band[height_bands(np.array(least_face))] < 0.9 * survey.clean.found.mean()
        )
        too_wide += max(own) > RIGHT_WIDTH or is_too_small
        widths += own
    return too_wide / runs, np.minimum(widths, RIGHT_WIDTH).mean() / RIGHT_WIDTH


def gap_rate(planted: Planted, truth: Truth, images: int, runs: int, lost: float = 0) -> float:
    photographs = (Photographs(planted, images, np.random.default_rng([2, run])) for run in range(runs))
    return sum(bool(sure_gaps(truth.survey(one, lost=lost))) for one in photographs) / runs


def main(runs: int) -> None:
    print("| Planted detector | Images | Range too wide | True levels stated | False gap | Real gap named |")
    for name, planted in DETECTORS.items():
        truth = Truth(planted)
        for images in 100, 400:
            rates = *range_rates(planted, truth, images, runs), gap_rate(planted, truth, images, runs // 2)
            rates += (gap_rate(planted, truth, images, runs // 10, lost=0.3),)
            print(f"| {name} | {images} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
