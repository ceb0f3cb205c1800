"""Whether everything in a run was measured with one model per detector, and on one dataset."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...config import Config
from ...errors import USER_ERRORS
from ...inference import DistortedImages, live_source
from ...runners.identity import differs_here, same_model
from ..measure import Measurement, joined_probes, probe_sites, probes_agree, run_probes
from ..results import Probe, Results


class Consistency:
    """Holds each measurement to the first, and to the files on this machine."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.dataset: dict[str, Any] = {}
        self.identities: dict[str, dict[str, Any]] = {}
        self.probes: dict[str, list[Probe]] = {}
        self.mixed: set[str] = set()
        """The detectors that were not the same everywhere."""

    def admits(self, measurement: Measurement) -> bool:
        if measurement.observation is None:
            return True
        curve, header = measurement.case.curve, measurement.observation.header
        self.dataset = self.dataset or header.dataset
        if not curve.addon:
            self._check_model(curve.detector, header.detector, measurement.probes)
        if header.dataset != self.dataset:
            self.mixed.add(curve.detector)
        return curve.detector not in self.mixed

    def probe_this_machine(self, images: DistortedImages) -> None:
        """For when every worker was elsewhere, and could have had the same outdated model."""
        for detector, probes in self.probes.items():
            if detector not in self.mixed and gives_other_boxes_here(images, detector, probes):
                self.mixed.add(detector)

    def _check_model(self, detector: str, identity: dict[str, Any], probes: list[Probe]) -> None:
        if detector not in self.identities:
            self.identities[detector], self.probes[detector] = identity, []
            if differs_here(identity, self._config.detectors[detector].settings, self._config.folder):
                self.mixed.add(detector)
        if not same_model(self.identities[detector], identity) or not probes_agree(
            self.probes[detector], probes
        ):
            self.mixed.add(detector)
        self.probes[detector] = joined_probes(self.probes[detector], probes)


def gives_other_boxes_here(images: DistortedImages, detector: str, probes: list[Probe]) -> bool:
    """False on a machine that lacks the model or the dataset, and so has nothing to contradict them with."""
    if not probes:
        return False
    config = images.config
    with suppress(*USER_ERRORS), live_source(config, detector, images) as source:
        return not probes_agree(probes, run_probes(source, probe_sites(config, images.dataset)))
    return False


def outdated(results: Results, images: DistortedImages) -> Iterator[str]:
    """How the config and the models on this machine differ from those that the results are from."""
    config = images.config
    shared = [name for name in results.detectors if name in config.detectors]
    if shared and config.fingerprint != results.config:
        yield (
            f"These results are from other settings than those in {config.path}. "
            "Run the gate again, or name their config with --config."
        )
        return
    for name in shared:
        info, settings = results.detectors[name], config.detectors[name].settings
        if differs_here(info.identity, settings, config.folder) or gives_other_boxes_here(
            images, name, info.probes
        ):
            yield f"These results are from another model of {name} than is here now. Run the gate again."
