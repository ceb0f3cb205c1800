"""The trial of a detector at one level."""

import os
import shlex
from typing import Any

import numpy as np

from ..config import CONFIG_NAME, Config
from ..metrics import GATED_METRICS, ImageScore, Summary, summarise
from .cases import Case
from .changes import WORST_IMAGES, Groups, ImageChange
from .rows import pack, unpack
from .sweep import Sweep
from .trial import Trial
from .verdicts import Paired


def pair_summaries(before: Summary, now: Summary) -> Paired:
    old, new = (np.array([summary.metrics[metric] for metric in GATED_METRICS]) for summary in (before, now))
    influence = np.array([before.influence[metric] - now.influence[metric] for metric in GATED_METRICS])
    return Paired(GATED_METRICS, old, new, influence, before.found - now.found)


def _show_command(config: Config, case: Case, image: str) -> str:
    path = os.path.relpath(config.path)
    options = ["--config", path] * (path != CONFIG_NAME)
    words = [case.curve.detector, case.curve.distortion, str(case.level), image]
    options += ["--"] * any(word.startswith("-") for word in words)
    return shlex.join(["facegate", "show", *options, *words])


class DetectorTrial(Trial):
    def __init__(
        self, sweep: Sweep, case: Case, header: dict[str, Any], images: list[list[str]], groups: Groups
    ) -> None:
        super().__init__(sweep.config, case, header, images)
        self._scenes, self._groups = sweep.scenes, groups
        measured = sweep.run(case)
        self.details = pack(measured.detections)
        self.scores, self._summary = self._score(measured.detections)
        self.result.metrics, self.result.spread = self._summary.metrics, self._summary.spread
        self.result.seconds_per_image = measured.seconds_per_image
        self.result.groups = groups.recall(self.scores, None)
        if measured.damage:
            self.extra["damage"] = measured.damage

    def _score(self, detections: list[np.ndarray]) -> tuple[list[ImageScore], Summary]:
        scores = self._scenes.score(detections, self.case.curve.distortion, self.case.level)
        return scores, summarise(scores, [sample.digest for sample in self._scenes.dataset.samples])

    def pair(self, stored: bytes) -> Paired:
        """The baseline's detections are scored anew, so that both sides go through the same code."""
        scores, summary = self.scores, self._summary
        if stored != self.details:
            scores, summary = self._score(unpack(stored, len(self.scores)))
            self._list_changes(scores)
        self.result.baseline = summary.metrics
        self.result.groups = self._groups.recall(self.scores, scores)
        return pair_summaries(summary, self._summary)

    def _list_changes(self, before: list[ImageScore]) -> None:
        changes = [ImageChange.between(old, new) for old, new in zip(before, self.scores, strict=True)]
        harms, result = [change.harm for change in changes], self.result
        result.lost, result.new_false = sum(harm[0] for harm in harms), sum(harm[1] for harm in harms)
        result.gained = sum(change.gained for change in changes)
        for index in sorted(range(len(harms)), key=harms.__getitem__, reverse=True)[:WORST_IMAGES]:
            if harms[index] > (0, 0, 0.01):
                frame = self._scenes.frame(
                    self._scenes.dataset.samples[index], result.distortion, result.level
                )
                command = _show_command(self.config, self.case, frame.name)
                result.changes.append(changes[index].record(frame, command))

    def worst_images(self) -> list[str]:
        changes = self.result.changes
        if not changes:
            return []
        listed = ", ".join(
            f"{change.image} ({change.lost} lost, {change.new_false} false)" for change in changes
        )
        return [f"worst images: {listed}", f"see the first: {changes[0].command}"]
