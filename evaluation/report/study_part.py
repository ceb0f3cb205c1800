"""The study's part of a report."""

from collections import defaultdict
from typing import NamedTuple

from ..chart import Figure, Table
from .overview import Overview

GLOSSARY = (
    "The study scores classifiers that tell face windows from background. HOG sees only gradients, and "
    "QualHOG also sees statistics of image quality. A Prist model was trained on clean (pristine) images, "
    "and an All model on distorted ones too. AUPR is the area under the precision-recall curve, and 1 is "
    "best. NIQE rates an image's quality, and lower is better. "
    "AWGN is Gaussian noise, and GBlur is Gaussian blur."
)


class StudyPart(NamedTuple):
    conclusion: str
    figures: list[Figure]
    tables: list[Table]


def study_part(overview: Overview) -> StudyPart:
    results = overview.results
    figures, tables = list(results.study_figures), list(results.study_tables)
    if recall := _recall_against_niqe(overview):
        figures, tables = [recall[0], *figures], [*tables, recall[1]]
    return StudyPart(results.study_conclusion, figures, tables)


def _recall_against_niqe(overview: Overview) -> tuple[Figure, Table] | None:
    """Over the levels that every detector ran on the same images."""
    rated: dict[str, dict[tuple[str, float], list[tuple[float, int, int]]]] = defaultdict(dict)
    for level in overview.results.levels:
        if level.quality:
            rated[level.detector][level.distortion, level.level] = level.quality
    if not rated:
        return None
    first = next(iter(rated.values()))
    shared = [key for key in first if all(len(own.get(key, ())) == len(first[key]) for own in rated.values())]
    if not shared:
        return None
    from ..study import recall_against_niqe

    niqe, _, faces = zip(*(image for key in shared for image in first[key]), strict=True)
    hits = {name: [found for key in shared for _, found, _ in own[key]] for name, own in rated.items()}
    clean = {name: level.metrics["recall"] for name in rated if (level := overview.clean(name))}
    return recall_against_niqe(niqe, hits, faces, clean_recall=clean, fitted=overview.results.fitted_niqe)
