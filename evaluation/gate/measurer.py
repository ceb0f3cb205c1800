"""One task: the candidate's detections at one level, and their comparison with the reference's."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..addons import addon_class
from ..baselines import Header, ImageId, describe_dataset, image_ids, pack
from ..config import Case, Config, Curve
from ..config.custom_distortion import UserFunction
from ..files import fingerprint
from ..inference import Cache, DistortedImages, LiveSource
from ..metrics import ImageScore, summarise
from ..runners.identity import pixel_libraries, version
from .addon import Addon
from .agreement import agree
from .compare import compare, compare_image, estimate_reference, for_whole_dataset, score
from .evidence import Evidence
from .labelling import Labelling, agreed_labels, given_labels
from .measurement import Comparison, DatasetInfo, Measurement, Observation, Obstacle
from .probes import ProbeSite, make_probe, probe_sites, run_probes
from .reference import RecordedReferences, Reference, find_obstacle, left_out_note, live_reference
from .results import Probe
from .sampling import LAST_STAGE, choose_images
from .store import Task
from .worst_images import worst_images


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
        *,
        prove: bool,
    ) -> None:
        self._config, self._images, self._cache = config, images, cache
        self._source, self._references, self._prove = source, references, prove
        self._labellings: dict[str, Labelling] = {}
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
                    fields["notes"] = [left_out_note(self._config, case, reference.alignment, len(samples))]
        if not case.curve.addon:
            fields["probes"] = self._probes(case, scores)
        if case.curve.detector not in self._introduced:
            fields["dataset"] = self._dataset_info(case.curve)
            self._introduced.add(case.curve.detector)
        stage = LAST_STAGE if len(chosen) == len(samples) else task.stage
        return Measurement(case=case, stage=stage, images=len(chosen), observation=observation, **fields)

    def _reference(self, case: Case) -> Reference | Obstacle:
        if self._config.reference:
            return live_reference(self._config, self._source(self._config.reference), case, self._image_ids)
        return self._references.find(case, self._image_ids)

    def _choose(self, task: Task, reference: Reference | Obstacle) -> list[int]:
        """The images to run on. A sample is drawn from those that can be compared."""
        samples = self._images.dataset.samples
        distortion = self._config.distortion(task.case.curve.distortion)
        eligible = list(range(len(samples)))
        if task.stage == LAST_STAGE or distortion.is_identity(task.case.level):
            return eligible
        if isinstance(reference, Reference) and reference.alignment.enough:
            only_mean_damage = reference.baseline is not None and not reference.baseline.damage
            if isinstance(distortion.function, UserFunction) and only_mean_damage:
                return eligible  # a sample's damage could not be compared with that
            eligible = [index for index in eligible if samples[index].name in reference.alignment.places]
        keys = [samples[index].digest for index in eligible]
        places = choose_images(keys, distortion, task.case.level, task.stage, self._config.gate.seed)
        return [eligible[place] for place in places]

    def _observe(self, case: Case, chosen: Sequence[int]) -> _Observed:
        distortion, source = case.curve.distortion, self._source(case.curve.detector)
        header = self._header(case.curve, source.identity().description)
        samples, labelled = self._images.dataset.samples, self._labelling(case.curve.detector).samples
        detections = source.at_level(distortion, case.level, [samples[index] for index in chosen])
        scores = {
            index: score(self._images.labels(labelled[index], distortion, case.level), rows)
            for index, rows in zip(chosen, detections.rows, strict=True)
        }
        summary = summarise(list(scores.values()), [samples[index].digest for index in chosen])
        by_name = {samples[index].name: scored for index, scored in scores.items()}
        whole = len(chosen) == len(samples)
        observation = Observation(
            header=header,
            metrics=summary.metrics,
            boxes=None if self._images.dataset.labelled else sum(map(len, detections.rows)),
            details=pack(detections.rows),
            spread=summary.spread if whole else {},
            found=np.concatenate([scored.found for scored in scores.values()]) if whole else None,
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
            assert reference.baseline
            before = (
                observation.details if reference.alignment.changes else reference.baseline.details[case.level]
            )
            return Comparison(evidence=self._addons[case.curve.addon].compare(before, observation.details))

        distortion, dataset = case.curve.distortion, self._images.dataset
        labelling = self._labelling(case.curve.detector)
        shared = [index for index in scores if dataset.samples[index].name in reference.alignment.places]
        recorded = reference.source.detections(
            distortion, case.level, [dataset.samples[index] for index in shared]
        )
        images = [
            compare_image(
                self._images.labels(labelling.samples[index], distortion, case.level), rows, scores[index]
            )
            for index, rows in zip(shared, recorded, strict=True)
        ]
        evidence = compare(images, np.isin(np.arange(len(dataset.samples)), shared), labelling.groups)
        if len(shared) < len(reference.alignment.places) and dataset.labelled:
            evidence = for_whole_dataset(evidence, self._reference_metrics(case, reference, evidence))
        if distortion == "clean" and not dataset.labelled:
            # To show the faces that only one model finds, the reference's boxes stand for the labels.
            own = [
                agree(image.labels, rows, rows).labels for image, rows in zip(images, recorded, strict=True)
            ]
            images = [
                compare_image(labels, rows, score(labels, image.now.detections))
                for labels, rows, image in zip(own, recorded, images, strict=True)
            ]
        worst = worst_images(images, case, self._config)
        return Comparison(evidence=evidence, worst_images=worst.images, new_false_boxes=worst.new_false_boxes)

    def _reference_metrics(self, case: Case, reference: Reference, sample: Evidence) -> Mapping[str, float]:
        """On the whole dataset."""
        if reference.baseline:
            return reference.baseline.levels[case.level]
        scores, whole = self._clean_reference
        samples, places = self._images.dataset.samples, np.flatnonzero(sample.compared).tolist()
        part = summarise([scores[place] for place in places], [samples[place].digest for place in places])
        return estimate_reference(sample.before, part.metrics, whole)

    def _labelling(self, detector: str) -> Labelling:
        dataset = self._images.dataset
        if dataset.labelled:
            return self._given_labels
        if detector not in self._labellings:
            candidate = self._source(detector).detections("clean", 0, dataset.samples)
            before = dict(zip(dataset.samples, candidate, strict=True))
            reference = self._reference(Case(Curve(detector, "clean"), 0))
            if isinstance(reference, Reference):
                shared = [sample for sample in dataset.samples if sample.name in reference.alignment.places]
                before |= zip(shared, reference.source.detections("clean", 0, shared), strict=True)
            self._labellings[detector] = agreed_labels(
                self._config, dataset.samples, list(before.values()), candidate
            )
        return self._labellings[detector]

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
        labelling = self._given_labels if curve.addon else self._labelling(curve.detector)
        oddities = list(self._images.dataset.oddities)
        return DatasetInfo(images=self._image_ids, groups=labelling.groups, oddities=oddities)

    @cached_property
    def _clean_reference(self) -> tuple[list[ImageScore], dict[str, float]]:
        """A live reference's score on each clean image, and its metrics over all of them."""
        assert self._config.reference
        samples = self._images.dataset.samples
        detections = self._source(self._config.reference).detections("clean", 0, samples)
        scores = list(map(score, samples, detections))
        return scores, summarise(scores, [sample.digest for sample in samples]).metrics

    @cached_property
    def _given_labels(self) -> Labelling:
        return given_labels(self._config, self._images.dataset.samples)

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
