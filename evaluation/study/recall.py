"""Any detector's recall against NIQE: what image quality does a model need?"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..chart import Figure, Panel, Series, Table
from .bins import OVERALL_BINS, highest_niqe, niqe_bins, niqe_note

_SHARES = (0.9, 0.75, 0.5)


def recall_against_niqe(
    niqe: ArrayLike,
    hits_by_detector: Mapping[str, ArrayLike],
    faces: ArrayLike,
    *,
    clean_recall: Mapping[str, float] | None = None,
    fitted: bool = False,
) -> tuple[Figure, Table]:
    """Arrays have one entry per image and level: its NIQE (or None), the faces found, the faces labelled.

    Limits are relative to a detector's `clean_recall`, or without one to its recall in the best bin.
    `fitted` says that the NIQE model is the dataset's own.
    """
    with_faces = np.asarray(faces) > 0
    niqe, faces = np.array(niqe, float)[with_faces], np.asarray(faces)[with_faces]
    bins = niqe_bins(niqe, OVERALL_BINS)
    centres = [float(niqe[members].mean()) for members in bins]
    series, rows = [], []
    for name, hits in hits_by_detector.items():
        hits = np.asarray(hits)[with_faces]
        recall = [float(hits[members].sum() / faces[members].sum()) for members in bins]
        full = (clean_recall or {}).get(name, recall[0] if recall else None)
        limits = [highest_niqe(centres, recall, share * full) if full else None for share in _SHARES]
        series.append(Series(name, centres, recall))
        rows.append([name, full, *limits])
    note = niqe_note(niqe, fitted)
    panel = Panel("NIQE (lower is better)", "recall", series, logarithmic=min(centres, default=0) > 0)
    columns = ["Detector", "Full recall", *(f"Keeps {share:.0%} up to" for share in _SHARES)]
    return (
        Figure("recall-against-niqe", "Recall against NIQE", [panel], note),
        Table(
            "recall-niqe-limits",
            "The highest NIQE at which a detector keeps its recall",
            columns,
            rows,
            f"A dash: not even in the best bin. {note}".strip(),
        ),
    )
