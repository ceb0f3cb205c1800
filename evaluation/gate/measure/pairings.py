"""Which faces each curve is judged on: those of the labels, or those that the models agree on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ...config import Case, Config, Curve
from ...datasets import Sample
from ...inference import DistortedImages, LiveSource
from ..evidence import Labelling, check_groups, given_labels
from .measurement import Obstacle
from .pairing import Pairing, agree_with, clean_detections, zoomed
from .reference import Reference
from .scoring import Scoring


class Pairings:
    def __init__(
        self,
        config: Config,
        images: DistortedImages,
        source: Callable[[str], LiveSource],
        reference: Callable[[Case], Reference | Obstacle],
        scoring: Scoring,
    ) -> None:
        self._config, self._images, self._source, self._reference = config, images, source, reference
        self._scoring = scoring
        self._pairings: dict[tuple[Curve, bool], Pairing] = {}

    def of(self, curve: Curve, *, anchor: bool = False) -> Pairing:
        """A detector's curves share one, apart from those that zoom on an agreed face."""
        dataset, clean_curve = self._images.dataset, Curve(curve.detector, "clean")
        if dataset.labelled or not self._config.distortion(curve.distortion).zooms:
            curve = clean_curve
        key = curve, anchor
        if key not in self._pairings:
            clean = self._usable_reference(clean_curve)

            def candidate(samples: Sequence[Sample]) -> list[np.ndarray]:
                return self._source(curve.detector).detections("clean", 0, samples)

            if anchor and clean:
                clean = clean.anchor or clean
            labelling = self.labels
            if curve != clean_curve:
                focused = zoomed(self.of(clean_curve).labelling, self._usable_reference(curve))
                labelling = self.of(clean_curve, anchor=anchor).labelling
                pairs = zip(labelling.samples, focused.samples, strict=True)
                labelling = labelling._replace(samples=[replace(own, focus=one.focus) for own, one in pairs])
            elif not dataset.labelled:
                samples, match = dataset.samples, self._config.gate.match
                before, now = clean_detections(clean, samples), candidate(samples)
                agree = partial(agree_with, before, samples, now, match, self._rivals)
                labelling = self._scoring.once((key, "labelling"), agree)
            if not anchor:
                check_groups(self._config, labelling.groups)
            self._pairings[key] = Pairing(self._images, labelling, clean, candidate, self._scoring, key)
        return self._pairings[key]

    def _usable_reference(self, curve: Curve) -> Reference | None:
        found = self._reference(Case(curve, self._config.matrix[curve][-1]))
        return found if isinstance(found, Reference) else None

    @cached_property
    def _rivals(self) -> list[list[np.ndarray]]:
        """The clean detections of all the candidates, if they are to have one set of agreed faces."""
        config, samples = self._config, self._images.dataset.samples
        names = [name for name in config.detectors if config.side_by_side and name != config.reference]
        return [self._source(name).detections("clean", 0, samples) for name in names]

    @property
    def labels(self) -> Labelling:
        samples, match = self._images.dataset.samples, self._config.gate.match
        return self._scoring.once("labels", partial(given_labels, samples, match))
