"""One task: the candidate's detections at one level, and their comparison with the reference's."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...addons import addon_class
from ...baselines import Header, ImageId, describe_dataset, image_ids, pack
from ...config import Case, Config, Curve
from ...config.custom_distortion import UserFunction
from ...files import fingerprint
from ...inference import Cache, DistortedImages, LiveSource
from ...metrics import ImageScore, summarise
from ...metrics.summary import ratios_of
from ...runners.identity import pixel_libraries, same_model, version
from ..evidence import (
    Evidence,
    disputed_images,
    faces_of,
    unlabelled_boxes,
    worst_images,
)
from ..evidence.points import point_count, point_metrics, point_ratios
from ..results import Probe
from ..rule import LAST_STAGE, choose_images, spent_levels
from .addon import Addon
from .measurement import BaselineInfo, Comparison, DatasetInfo, Measurement, Observation, Obstacle, Task
from .pairings import Pairings
from .probes import ProbeSite, make_probe, probe_sites, run_probes
from .reference import RecordedReferences, Reference, find_obstacle, left_out_note, live_reference
from .scoring import Scoring


class _Observed(NamedTuple):
    observation: Observation
    scores: dict[int, ImageScore]
    """By the image's place in the dataset."""


class Measurer:
    def __init__(
        self,
        config: Config,
        images: DistortedImages,
        cache: Cache,
        source: Callable[[str], LiveSource],
        references: RecordedReferences,
        scoring: Scoring,
        *,
        prove: bool,
    ) -> None:
        self._config, self._images, self._cache = config, images, cache
        self._source, self._references, self._prove = source, references, prove
        self._pairings = Pairings(config, images, source, self._reference, scoring)
        self._introduced: set[str] = set()
        """The detectors of which the coordinator has had a first measurement from here."""

    def measure(self, task: Task) -> Measurement:
        case, samples = task.case, self._images.dataset.samples
        reference = self._reference(case)
        chosen = self._choose(task, reference)
        observation, scores = self._observe_addon(case) if case.curve.addon else self._observe(case, chosen)
        names = [samples[index].name for index in chosen]

        fields: dict[str, Any] = {}
        if isinstance(reference, Obstacle):
            fields["obstacle"] = reference
        else:
            fields["baseline"] = reference.info
            fields["obstacle"] = find_obstacle(self._config, case, reference, observation, names)
            if not fields["obstacle"]:
                fields["comparison"] = self._compare(case, reference, observation, scores)
                if reference.alignment.changes:
                    fields["dataset_changes"] = [
                        left_out_note(self._config, case, reference.alignment, len(samples))
                    ]
        if not case.curve.addon:
            fields["probes"] = self._probes(case, scores)
            fields["notes"] = list(self._notes_on_points(case, scores, compared="comparison" in fields))
        if case.curve.detector not in self._introduced:
            fields["dataset"] = self._dataset_info(case.curve)
            self._introduced.add(case.curve.detector)
        stage = LAST_STAGE if len(chosen) == len(samples) else task.stage
        return Measurement(case=case, stage=stage, images=len(chosen), observation=observation, **fields)

    def _reference(self, case: Case) -> Reference | Obstacle:
        if self._config.reference:
            source = self._source(self._config.reference)
            header = self._header(case.curve, source.identity().description)
            info = BaselineInfo(detector=header.detector, levels=list(self._config.matrix[case.curve]))
            return live_reference(source, info, self._image_ids)
        return self._references.find(case, self._image_ids)

    def _choose(self, task: Task, reference: Reference | Obstacle) -> list[int]:
        """The images to run on. A sample is drawn from those that can be compared."""
        samples = self._images.dataset.samples
        distortion = self._config.distortion(task.case.curve.distortion)
        eligible = list(range(len(samples)))
        if task.stage == LAST_STAGE or distortion.is_identity(task.case.level):
            return eligible
        spent = set()
        if isinstance(reference, Reference) and reference.alignment.enough:
            only_mean_damage = reference.baseline is not None and not reference.baseline.damage
            if isinstance(distortion.function, UserFunction) and only_mean_damage:
                return eligible  # a sample's damage could not be compared with that
            eligible = [index for index in eligible if samples[index].name in reference.alignment.places]
            if reference.baseline and distortion.name in self._config.ladders:
                lines = reference.baseline.levels.items()
                spent = spent_levels(
                    {level: line.get("recall", line.get("boxes", 0)) for level, line in lines}
                )
        keys = [samples[index].digest for index in eligible]
        places = choose_images(keys, distortion, task.case.level, task.stage, self._config.gate.seed, spent)
        return [eligible[place] for place in places]

    def _observe(self, case: Case, chosen: Sequence[int]) -> _Observed:
        distortion, source = case.curve.distortion, self._source(case.curve.detector)
        header = self._header(case.curve, source.identity().description)
        pairing = self._pairings.of(case.curve)
        samples = pairing.labelling.samples
        detections = source.at_level(distortion, case.level, [samples[index] for index in chosen])
        scores = pairing.score(case, dict(zip(chosen, detections.rows, strict=True)))
        summary = summarise(list(scores.values()), [samples[index].digest for index in chosen])
        by_name = {samples[index].name: scored for index, scored in scores.items()}
        whole, metrics = len(chosen) == len(samples), summary.metrics
        is_bounded = whole and any(
            rule.confidence and rule.covers(case) for rule in self._config.gate.require
        )
        ratios = ratios_of(list(scores.values()), summary) if is_bounded else {}
        if count := point_count(detections.rows):
            errors = pairing.point_errors(case, scores, count)
            metrics = metrics | point_metrics(errors)
            ratios |= point_ratios(errors, len(samples)) if is_bounded else {}
        in_view = None
        if whole and any(scored.out_of_view for scored in scores.values()):
            in_view = np.concatenate(
                [self._images.labels(one, distortion, case.level).in_view for one in samples]
            )
        observation = Observation(
            header=header,
            metrics=metrics,
            boxes=None if self._images.dataset.labelled else sum(map(len, detections.rows)),
            details=pack(detections.rows),
            spread=summary.spread if whole else {},
            found=np.concatenate([scored.found for scored in scores.values()]) if whole else None,
            in_view=in_view,
            ratios=ratios,
            lowest_score=min((rows[:, 4].min() for rows in detections.rows if len(rows)), default=None),
            focus=[sample.focus.tolist() for sample in samples if sample.focus is not None],
            seconds_per_image=detections.seconds_per_image,
            damage=detections.damage,
            quality=[row for addon in self._addons.values() for row in addon.rate_images(case, by_name)],
        )
        return _Observed(observation, scores)

    def _observe_addon(self, case: Case) -> _Observed:
        addon = self._addons[case.curve.addon]
        header, level = self._header(case.curve, addon.identity(case.curve.detector)), addon.measure(case)
        return _Observed(
            Observation(
                header=header, metrics=level.metrics, details=level.details, attachment=level.attachment
            ),
            {},
        )

    def _compare(
        self, case: Case, reference: Reference, observation: Observation, scores: dict[int, ImageScore]
    ) -> Comparison:
        if case.curve.addon:
            anchor = self._compare_addon(case, reference.anchor, observation) if reference.anchor else None
            return Comparison(evidence=self._compare_addon(case, reference, observation), anchor=anchor)

        pairing = self._pairings.of(case.curve)
        compared = pairing.compare(case, reference, scores)
        assert compared
        evidence, images, point_rises = compared
        if not (evidence.same_boxes and same_model(reference.info.detector, observation.header.detector)):
            evidence = evidence.model_copy(update={"left_out": pairing.left_out(reference, images)})
        worst, disputed, unlabelled = worst_images(images, point_rises, case, self._config), [], []
        if case.curve.distortion == "clean" and self._images.dataset.labelled:
            unlabelled = unlabelled_boxes(images)
        elif case.curve.distortion == "clean":
            disputed = disputed_images(images, case, self._config)
        return Comparison(
            evidence=evidence,
            anchor=self._compare_anchor(case, reference.anchor, scores) if reference.anchor else None,
            worst_images=worst.images + disputed,
            unlabelled=unlabelled,
            new_false_boxes=worst.new_false_boxes,
        )

    def _compare_anchor(
        self, case: Case, anchor: Reference, scores: dict[int, ImageScore]
    ) -> Evidence | None:
        pairing = self._pairings.of(case.curve, anchor=True)
        if not self._images.dataset.labelled:
            scores = pairing.score(case, {index: score.detections for index, score in scores.items()})
        compared = pairing.compare(case, anchor, scores)
        return compared.evidence if compared else None

    def _compare_addon(self, case: Case, reference: Reference, observation: Observation) -> Evidence:
        assert reference.baseline
        before = (
            observation.details if reference.alignment.changes else reference.baseline.details[case.level]
        )
        evidence = self._addons[case.curve.addon].compare(before, observation.details)
        return evidence.model_copy(update={"same_boxes": before == observation.details})

    def _notes_on_points(self, case: Case, scores: dict[int, ImageScore], *, compared: bool) -> Iterator[str]:
        name, count = case.curve.detector, point_count([score.detections for score in scores.values()])
        labelled = self._images.dataset.samples[0].points.shape[1]
        if count and compared and not self._pairings.of(case.curve).reference_points:
            old = self._config.reference or "its baseline"
            yield f"The points of {name} were not gated, because {old} has none."
        if count and labelled not in (0, count):
            yield (
                f"{name} gives {count} points for a face and the labels have {labelled}, so they cannot be "
                "compared. Its points are measured against its own on the clean images."
            )

    def _probes(self, case: Case, scores: dict[int, ImageScore]) -> list[Probe]:
        """On one machine they cost nothing, as each level hands in those that it has made anyway."""
        if self._prove:
            first = case.curve.detector not in self._introduced
            return run_probes(self._source(case.curve.detector), self._probe_sites) if first else []
        samples, probes = self._images.dataset.samples, []
        for site in self._probe_sites:
            here = (site.distortion, site.level) == (case.curve.distortion, case.level)
            if here and (index := samples.index(site.sample)) in scores:
                probes.append(make_probe(site, scores[index].detections))
        return probes

    def _header(self, curve: Curve, identity: dict[str, Any]) -> Header:
        distortion = self._config.distortion(curve.distortion)
        described: dict[str, Any] = {"name": distortion.name, "definition": distortion.definition}
        if isinstance(distortion.function, UserFunction):
            described["definition"] = distortion.function.definition()
        if curve.addon:
            described[curve.addon] = self._addons[curve.addon].definition()
        return Header(
            detector=identity
            | {"libraries": identity.get("libraries", {}) | self._libraries | distortion.libraries()},
            distortion=described | {"fingerprint": fingerprint(described)},
            dataset=self._dataset_description,
            seed=self._config.gate.seed,
        )

    def _dataset_info(self, curve: Curve) -> DatasetInfo:
        labelling, anchor_groups = self._pairings.labels, None
        if not (curve.addon or self._images.dataset.labelled):
            labelling = self._pairings.of(curve).labelling
            anchor_groups = self._pairings.of(curve, anchor=True).labelling.groups
        oddities = list(self._images.dataset.oddities)
        return DatasetInfo(
            images=self._image_ids,
            groups=labelling.groups,
            anchor_groups=anchor_groups,
            oddities=oddities,
            faces=faces_of(labelling.samples),
        )

    @cached_property
    def _addons(self) -> dict[str, Addon]:
        return {
            name: addon_class(name)(self._config, self._images, self._cache) for name in self._config.addons
        }

    @cached_property
    def _image_ids(self) -> list[ImageId]:
        return image_ids(self._images.dataset)

    @cached_property
    def _dataset_description(self) -> dict[str, Any]:
        return describe_dataset(self._images.dataset, self._image_ids)

    @cached_property
    def _probe_sites(self) -> list[ProbeSite]:
        return probe_sites(self._config, self._images.dataset)

    @cached_property
    def _libraries(self) -> dict[str, str]:
        return pixel_libraries() | {"facegate": version("facegate")}
