"""Telling another model from the same model on other hardware, whose arithmetic differs a little."""

from collections.abc import Sequence

import numpy as np

from ...detectors.boxes import concatenate_rows
from .detections import MOST_PAIRED, pair_boxes

_SCORE_JITTER = 0.005
"""As a share of the highest score. Half-precision arithmetic stays within it."""
_BOX_JITTER_PIXELS = 0.5
_BOX_JITTER_SHARE = 0.005
_MOST_MOVED = 0.05
"""Where two candidates for a face score alike, jitter can make the other one win. This share may do so."""


def first_difference(expected: Sequence[np.ndarray], found: Sequence[np.ndarray]) -> int | None:
    """The index of an image whose two lists of detections differ by more than jitter, if there is one.

    A box may be missing only if its score is as near the lowest score as the other scores are to their
    partners'. So a model that repeats its scores exactly has to repeat all its boxes.
    Points have the allowance of a box's sides, and one that only one list has counts as moved.
    """
    every_score = np.concatenate([[], *(rows[:, 4] for rows in (*expected, *found))])
    if not len(every_score):
        return None
    score_limit = _SCORE_JITTER * np.abs(every_score).max()
    jitter, pairs = 0.0, 0
    moved: list[int] = []
    best_unpaired: dict[int, float] = {}
    for index, (old, new) in enumerate(zip(expected, found, strict=True)):
        if np.array_equal(old, new, equal_nan=True):
            pairs += len(old)
            continue
        if len(old) and len(new) and old.shape[1] != new.shape[1]:
            return index
        old, new = np.split(
            concatenate_rows([old[:MOST_PAIRED], new[:MOST_PAIRED]]), [min(len(old), MOST_PAIRED)]
        )
        in_old, in_new = pair_boxes(old, new, 0.5)
        gaps = np.abs(old[in_old] - new[in_new])
        gaps[np.isnan(old[in_old]) & np.isnan(new[in_new])] = 0
        jitter = max(jitter, gaps[:, 4].max(initial=0))
        if jitter > score_limit:
            return index
        sides = (old[in_old, 2:4] - old[in_old, :2]).max(axis=1)
        farthest = np.delete(gaps, 4, axis=1).max(axis=1)
        far = np.isnan(farthest) | (farthest > _BOX_JITTER_PIXELS + _BOX_JITTER_SHARE * sides)
        moved += [index] * int(far.sum())
        pairs += len(in_old)
        unpaired = np.concatenate([np.delete(old[:, 4], in_old), np.delete(new[:, 4], in_new)])
        if len(unpaired):
            best_unpaired[index] = unpaired.max()
    if moved and (jitter == 0 or len(moved) > _MOST_MOVED * pairs):
        return moved[0]
    borderline = every_score.min() + 2 * jitter
    for index, score in best_unpaired.items():
        if score >= borderline or len(best_unpaired) > _MOST_MOVED * pairs:
            return index
    return None
