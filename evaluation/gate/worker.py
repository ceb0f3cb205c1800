"""A worker's part in a run: it measures the levels that it is given, and writes no baseline."""

import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..addons import addon_class
from ..baselines import (
    Alignment,
    Baseline,
    Header,
    ImageId,
    NewerFormatError,
    RecordedSource,
    StoredFiles,
    describe_dataset,
    image_ids,
    pack,
    parse,
)
from ..config import Case, Config, Curve
from ..config.custom_distortion import UserFunction
from ..errors import USER_ERRORS, FacegateError, nearest
from ..files import fingerprint
from ..inference import Cache, DistortedImages, LiveSource, Position
from ..inference.detections import Source
from ..metrics import ImageScore, summarise
from ..runners.identity import pixel_libraries, version
from .addon import Addon
from .compare import compare, compare_image, score
from .groups import Groups, group_faces
from .measurement import BaselineInfo, Comparison, DatasetInfo, Measurement, Observation, Obstacle
from .probes import ProbeSite, make_probe, probe_sites, run_probes
from .reference import align_level, baseline_name, find_obstacle, left_out_note, missing_baseline
from .results import Probe
from .store import Claim
from .worst_images import worst_images

_SECONDS_BETWEEN_CLAIMS = 0.02


class Link(Protocol):
    """What a worker needs of the `Coordinator`, which may be on another machine."""

    def claim(self, worker: str, cases: list[Case]) -> Claim: ...

    def add(self, measurement: Measurement) -> None: ...

    def announce(self, worker: str, position: Position) -> None: ...

    def baseline_files(self, curve: Curve) -> StoredFiles | None: ...


class WorkerOptions(NamedTuple):
    name: str
    scratch: Path
    cache: bool
    threads: int | None
    prove: bool
    """Whether it runs every probe, because other machines take part."""


class Worker:
    """It keeps one model loaded at a time."""

    def __init__(self, config: Config, images: DistortedImages, link: Link, options: WorkerOptions) -> None:
        self._config, self._images, self._link, self._options = config, images, link, options
        self._cache = Cache(config, options.scratch, lasting=options.cache)
        self._sources: dict[str, LiveSource] = {}
        self._proven: set[str] = set()
        self._sent_dataset = False
        self._interrupted = False
        self._baseline = lru_cache(maxsize=2)(self._read_baseline)

    def complete(self, cases: Sequence[Case]) -> None:
        """Measure those of the cases that no worker has taken, and wait for the others."""
        while not self._interrupted:
            claim = self._link.claim(self._options.name, list(cases))
            if claim.case:
                self._link.add(self.measure(claim.case))
            elif claim.waiting:
                time.sleep(_SECONDS_BETWEEN_CLAIMS)
            else:
                return

    def measure(self, case: Case) -> Measurement:
        try:
            measurement = self._measure(case)
        except (*USER_ERRORS, OSError) as error:
            measurement = Measurement(case=case, error=str(error))
        inferences, notes = 0, list(measurement.notes)
        for source in self._sources.values():
            inferences, notes = inferences + source.inferences, notes + source.notes
            source.inferences, source.notes = 0, []
        return measurement.model_copy(update={"inferences": inferences, "notes": notes})

    def forget_failures(self) -> None:
        for source in self._sources.values():
            source.forget_failure()

    def interrupt(self) -> None:
        """From another thread: stop as soon as can be."""
        self._interrupted = True
        for source in list(self._sources.values()):
            source.runner.interrupt()

    def unload(self, *, but: str | None = None) -> None:
        for name, source in self._sources.items():
            if name != but:
                source.runner.close()

    def close(self) -> None:
        self.unload()
        self._cache.prune()

    def _measure(self, case: Case) -> Measurement:
        self.unload(but=None if case.curve.addon else case.curve.detector)
        scores: list[ImageScore] = []
        probes: list[Probe] = []
        if case.curve.addon:
            observation = self._observe_addon(case)
        else:
            observation, scores = self._observe(case)
            probes = self._probes(case, scores)
        measurement = self._against_baseline(case, observation, scores)
        dataset = None if self._sent_dataset else self._dataset_info
        self._sent_dataset = True
        return measurement.model_copy(update={"probes": probes, "dataset": dataset})

    def _observe(self, case: Case) -> tuple[Observation, list[ImageScore]]:
        distortion, samples = case.curve.distortion, self._images.dataset.samples
        source = self._source(case.curve.detector)
        header = self._header(case.curve, source.identity().description)
        detections = source.at_level(distortion, case.level, samples)
        scores = [
            score(self._images.labels(sample, distortion, case.level), rows)
            for sample, rows in zip(samples, detections.rows, strict=True)
        ]
        summary = summarise(scores, [sample.digest for sample in samples])
        by_name = {sample.name: scored for sample, scored in zip(samples, scores, strict=True)}
        observation = Observation(
            header=header,
            metrics=summary.metrics,
            details=pack(detections.rows),
            spread=summary.spread,
            found=np.concatenate([scored.found for scored in scores]),
            seconds_per_image=detections.seconds_per_image,
            damage=detections.damage,
            quality=[row for addon in self._addons.values() for row in addon.rate_images(case, by_name)],
        )
        return observation, scores

    def _observe_addon(self, case: Case) -> Observation:
        addon = self._addons[case.curve.addon]
        header = self._header(case.curve, addon.identity(case.curve.detector))
        level = addon.measure(case)
        return Observation(
            header=header, metrics=level.metrics, details=level.details, attachment=level.attachment
        )

    def _against_baseline(
        self, case: Case, observation: Observation, scores: list[ImageScore]
    ) -> Measurement:
        measured = Measurement(case=case, observation=observation)
        try:
            baseline = self._baseline(case.curve)
        except FacegateError as error:
            replaceable = not isinstance(error, NewerFormatError)
            obstacle = Obstacle(verdict="error", message=str(error), replaceable=replaceable)
            return measured.model_copy(update={"obstacle": obstacle})
        if baseline is None:
            return measured.model_copy(update={"obstacle": missing_baseline(self._config, case)})

        update: dict[str, Any] = {
            "baseline": BaselineInfo(detector=baseline.header.detector, levels=list(baseline.levels))
        }
        alignment = align_level(self._config, case, baseline, self._image_ids)
        if obstacle := find_obstacle(self._config, case, baseline, alignment, observation, self._image_ids):
            return measured.model_copy(update=update | {"obstacle": obstacle})
        if alignment.changes:
            same_labels = self._config.distortion(case.curve.distortion).uses_labels(case.level)
            update["notes"] = [left_out_note(case, alignment, len(self._image_ids), same_labels=same_labels)]
        if case.curve.addon:
            before = observation.details if alignment.changes else baseline.details[case.level]
            evidence = self._addons[case.curve.addon].compare(before, observation.details)
            update["comparison"] = Comparison(evidence=evidence)
        else:
            update["comparison"] = self._compare(case, RecordedSource(baseline, alignment), alignment, scores)
        return measured.model_copy(update=update)

    def _compare(
        self, case: Case, reference: Source, alignment: Alignment, scores: list[ImageScore]
    ) -> Comparison:
        distortion, samples = case.curve.distortion, self._images.dataset.samples
        compared = np.array([sample.name in alignment.places for sample in samples])
        shared = np.flatnonzero(compared)
        recorded = reference.detections(distortion, case.level, [samples[index] for index in shared])
        images = [
            compare_image(self._images.labels(samples[index], distortion, case.level), rows, scores[index])
            for index, rows in zip(shared, recorded, strict=True)
        ]
        worst = worst_images(images, case, self._config.path)
        return Comparison(
            evidence=compare(images, compared, self._groups),
            worst_images=worst.images,
            new_false_boxes=worst.new_false_boxes,
        )

    def _probes(self, case: Case, scores: list[ImageScore]) -> list[Probe]:
        """On one machine they cost nothing, as each level hands in those that it has made anyway."""
        detector, samples = case.curve.detector, self._images.dataset.samples
        if not self._options.prove:
            return [
                make_probe(site, scores[samples.index(site.sample)].detections)
                for site in self._probe_sites
                if (site.distortion, site.level) == (case.curve.distortion, case.level)
            ]
        if detector in self._proven:
            return []
        probes = run_probes(self._source(detector), self._probe_sites)
        self._proven.add(detector)
        return probes

    def _header(self, curve: Curve, identity: dict[str, Any]) -> Header:
        distortion = self._config.distortion(curve.distortion)
        described: dict[str, Any] = {"name": distortion.name, "definition": distortion.definition}
        if isinstance(distortion.function, UserFunction):
            described["definition"] = distortion.function.definition()
        if curve.addon:
            described[curve.addon] = self._addons[curve.addon].definition()
        return Header(
            detector=identity | {"libraries": identity.get("libraries", {}) | self._libraries},
            distortion=described | {"fingerprint": fingerprint(described)},
            dataset=self._dataset_description,
            seed=self._config.gate.seed,
        )

    def _source(self, detector: str) -> LiveSource:
        if detector not in self._sources:
            self._sources[detector] = LiveSource(
                self._config,
                detector,
                self._images,
                self._cache,
                threads=self._options.threads,
                announce=self._announce,
            )
        return self._sources[detector]

    def _announce(self, position: Position) -> None:
        if self._interrupted:
            raise FacegateError("the run was interrupted")
        self._link.announce(self._options.name, position)

    def _read_baseline(self, curve: Curve) -> Baseline | None:
        files = self._link.baseline_files(curve)
        return parse(files, baseline_name(self._config, curve)) if files else None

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
    def _dataset_info(self) -> DatasetInfo:
        oddities = list(self._images.dataset.oddities)
        return DatasetInfo(images=self._image_ids, groups=self._groups, oddities=oddities)

    @cached_property
    def _groups(self) -> Groups:
        groups = group_faces(self._images.dataset.samples)
        for rule in *self._config.gate.limits, *self._config.gate.require:
            if rule.group and rule.group not in groups.by_name:
                cause = f"no face is in the group {rule.group!r}; {nearest(rule.group, groups.by_name)}"
                raise FacegateError(f"{self._config.path}: {cause}")
        return groups

    @cached_property
    def _probe_sites(self) -> list[ProbeSite]:
        return probe_sites(self._config, self._images.dataset)

    @cached_property
    def _libraries(self) -> dict[str, str]:
        return pixel_libraries() | {"facegate": version("facegate")}
