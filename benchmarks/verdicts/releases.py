"""Releases made of two models' recorded detections, and what the gate's own code says of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from recordings import detections, standard_config

from facegate.detectors import detector_class
from facegate.evaluation.config import Case, Curve, DetectorEntry
from facegate.evaluation.datasets import Sample, load_dataset
from facegate.evaluation.gate.evidence import (
    Evidence,
    ImageComparison,
    Labelling,
    Side,
    Sides,
    agreed_labels,
    compare,
    for_whole_dataset,
    given_labels,
)
from facegate.evaluation.gate.results import Verdict
from facegate.evaluation.gate.rule import (
    LAST_STAGE,
    Rules,
    check_curve,
    check_release,
    choose_images,
    find_doubts,
    next_stages,
    rules_for,
    spent_levels,
    verdict_of,
)
from facegate.evaluation.metrics import ImageScore, summarise

CLEAN = Case(Curve("candidate", "clean"), 0)
Damage = Callable[[Case, int, ImageScore], np.ndarray | None]
"""From a level, an image's place and its scored detections: other detections, or None for the same."""


@cache
def samples(set_name: str) -> Sequence[Sample]:
    return load_dataset(standard_config(set_name).dataset).samples


@cache
def matrix(set_name: str) -> dict[str, list[Case]]:
    """By distortion."""
    distortions = standard_config(set_name).distortions
    return {
        name: [Case(Curve("candidate", name), level) for level in distortion.levels]
        for name, distortion in distortions.items()
    }


@cache
def _labels(set_name: str) -> Labelling:
    return given_labels(samples(set_name))


@lru_cache(maxsize=1500)
def _scores(set_name: str, model: str, case: Case) -> list[ImageScore]:
    labelling, found = _labels(set_name), detections(set_name, model, case.curve.distortion, case.level)
    return list(map(labelling.score, labelling.samples, found, strict=False))


@dataclass(frozen=True)
class Model:
    """A recorded one, and what is done to its detections. The damage may look at the labels."""

    set_name: str
    name: str
    damages: tuple[Damage, ...] = ()

    def damaged(self, damage: Damage) -> Model:
        return replace(self, damages=(*self.damages, damage))

    def score(self, case: Case, image: int) -> ImageScore:
        labelling, scored = _labels(self.set_name), _scores(self.set_name, self.name, case)[image]
        for damage in self.damages:
            if (rows := damage(case, image, scored)) is not None:
                scored = labelling.score(labelling.samples[image], rows)
        return scored


class Release:
    """A candidate against its baseline, on some of the set's images."""

    def __init__(self, old: Model, new: Model, images: Sequence[int], *, labelled: bool = True) -> None:
        self.old, self.new, self.images, self.labelled = old, new, list(images), labelled
        self.config = standard_config(old.set_name)
        chosen = [samples(old.set_name)[image] for image in images]
        if labelled:
            self.labelling = given_labels(chosen)
        else:
            before, now = ([model.score(CLEAN, image).detections for image in images] for model in (old, new))
            self.labelling = agreed_labels(chosen, before, now)
        self.keys = [sample.digest for sample in chosen]
        self._old_metrics: dict[Case, dict[str, float]] = {}

    @cached_property
    def side(self) -> Side:
        cases = [case for curve in matrix(self.old.set_name).values() for case in curve]
        everywhere = range(len(self.images))
        return Side({case: self._compare(case, everywhere) for case in cases}, self.labelling.groups)

    def verdict(self) -> Verdict:
        return verdict(rules(self.old.set_name), self.sides(self.side))

    def quick_verdict(self) -> tuple[Verdict, float]:
        """And the share of a full run's inferences that it takes."""
        own_rules, evidence, inferences, full = rules(self.old.set_name), {}, 0, 0
        for name, cases in matrix(self.old.set_name).items():
            distortion = self.config.distortion(name)
            stages = {case: LAST_STAGE if distortion.is_identity(case.level) else 0 for case in cases}
            wanted, curve = dict(stages), {}
            spent = spent_levels({case.level: self._found(case) for case in cases})
            while wanted:
                stages |= wanted
                for case, stage in wanted.items():
                    curve[case] = self._sample(
                        case, choose_images(self.keys, distortion, case.level, stage, 0, spent)
                    )
                wanted = next_stages(own_rules, self.sides(Side(dict(curve), self.labelling.groups)), stages)
            evidence |= curve
            inferred = [case for case in cases if name == "clean" or not distortion.is_identity(case.level)]
            inferences += sum(int(curve[case].compared.sum()) for case in inferred)
            full += len(inferred) * len(self.images)
        return verdict(own_rules, self.sides(Side(evidence, self.labelling.groups))), inferences / full

    def sides(self, baseline: Side) -> Sides:
        return Sides(baseline, Side({}, self.labelling.groups))

    def _sample(self, case: Case, places: Sequence[int]) -> Evidence:
        sample = self._compare(case, places)
        if len(places) == len(self.images):
            return sample
        return for_whole_dataset(
            sample, self._stored(case) if self.labelled else sample.before, len(self.images)
        )

    def _found(self, case: Case) -> float:
        """As the baseline's file has it."""
        if self.labelled:
            return self._stored(case)["recall"]
        return sum(len(self.old.score(case, image).detections) for image in self.images)

    def _stored(self, case: Case) -> dict[str, float]:
        if case not in self._old_metrics:
            scores = [self.old.score(case, image) for image in self.images]
            self._old_metrics[case] = summarise(scores, self.keys).metrics
        return self._old_metrics[case]

    def _compare(self, case: Case, places: Sequence[int]) -> Evidence:
        compared = np.isin(np.arange(len(self.images)), places)
        comparisons = [self._comparison(case, place) for place in places]
        return compare(comparisons, compared, self.labelling.groups, self._clean)

    def _comparison(self, case: Case, place: int) -> ImageComparison:
        """The two models' boxes are not paired up, which only the cause of a verdict needs."""
        labels = self.labelling.samples[place]
        before, now = (model.score(case, self.images[place]) for model in (self.old, self.new))
        if not self.labelled:
            before, now = (self.labelling.score(labels, score.detections) for score in (before, now))
        unpaired = (np.full(len(score.detections), np.nan) for score in (before, now))
        return ImageComparison(labels, before, now, *unpaired)

    @cached_property
    def _clean(self) -> dict[str, float]:
        scores = [self._comparison(CLEAN, place).before for place in range(len(self.images))]
        return summarise(scores, self.keys).metrics


@cache
def rules(set_name: str) -> Rules:
    config = standard_config(set_name)
    candidate = DetectorEntry("haar", {}, detector_class("haar")())
    return rules_for(replace(config, detectors={"candidate": candidate}), CLEAN.curve)


def verdict(rules: Rules, sides: Sides) -> Verdict:
    """As `test_release` gives it."""
    found = verdict_of([*check_curve(rules, sides), *check_release(rules, sides)])
    return "inconclusive" if found != "regressed" and find_doubts(rules, sides.baseline) else found
