"""Showing that two machines ran the same model, whatever files it reads: by its boxes on a few images."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...config import Config
from ...datasets import Dataset, Sample
from ...inference import LiveSource
from ...inference.jitter import first_difference
from ..results import Probe

_CLEAN_IMAGES = 8
_MOST_BOXES = 100


class ProbeSite(NamedTuple):
    distortion: str
    level: float
    sample: Sample


def probe_sites(config: Config, dataset: Dataset) -> list[ProbeSite]:
    """Some clean images, and one image in the middle of each distortion's levels."""
    with_faces = [sample for sample in dataset.samples if len(sample.faces)]
    samples = sorted(with_faces or dataset.samples, key=lambda sample: sample.digest)
    sites = [ProbeSite("clean", 0, sample) for sample in samples[:_CLEAN_IMAGES]]
    for name, distortion in config.distortions.items():
        has_one_crop = dataset.labelled or not distortion.zooms
        if has_one_crop and (sides := distortion.sides(distortion.levels)):
            middle = sides[0][len(sides[0]) // 2]
            sites.append(ProbeSite(name, middle, samples[len(sites) % len(samples)]))
    return sites


def make_probe(site: ProbeSite, rows: np.ndarray) -> Probe:
    boxes = rows[:_MOST_BOXES, :5].tolist()
    return Probe(distortion=site.distortion, level=site.level, image=site.sample.digest[:16], boxes=boxes)


def run_probes(source: LiveSource, sites: Iterable[ProbeSite]) -> list[Probe]:
    """With real calls, since a cache could have come from another machine."""
    return [
        make_probe(site, source.infer(site.distortion, site.level, [site.sample])[0].rows) for site in sites
    ]


def probes_agree(known: Sequence[Probe], others: Sequence[Probe]) -> bool:
    """On the images that both have."""
    by_site = {_site(probe): probe for probe in known}
    shared = [probe for probe in others if _site(probe) in by_site]
    expected = [_rows(by_site[_site(probe)]) for probe in shared]
    return first_difference(expected, [_rows(probe) for probe in shared]) is None


def joined_probes(known: Sequence[Probe], others: Sequence[Probe]) -> list[Probe]:
    by_site = {_site(probe): probe for probe in (*others, *known)}
    return [by_site[site] for site in sorted(by_site)]


def _site(probe: Probe) -> tuple[str, float, str]:
    return probe.distortion, probe.level, probe.image


def _rows(probe: Probe) -> np.ndarray:
    return np.array(probe.boxes, float).reshape(-1, 5)
