"""Why a candidate differs, as far as its detections tell. Its parameters are not looked at."""

from collections.abc import Sequence

import numpy as np

from ..evidence import Boxes, Evidence, Groups
from ..results import Explanation
from .ranking import AtEqualFalseBoxes, pool

_EXPLAINED = 0.98
"""A threshold is blamed if it explains this share of the boxes that only one of the models has."""
_SAME_SCALE = 0.02


def explain(levels: Sequence[Evidence], groups: Groups) -> Explanation | None:
    """None if the two gave the same detections."""
    sides = [level.boxes for level in levels if level.boxes]
    if not sides:
        return None
    before, now = (_joined(side) for side in zip(*sides, strict=True))
    if len(before.scores) == len(now.scores) and np.array_equal(now.scores, now.other_scores):
        return None
    other_scale = _on_another_scale(before, now)
    threshold, matching = None, None
    if _is_a_cut_of(before, now):
        threshold, matching = "lowered", _simplest_between(*_cut(now, len(before.scores)))
    elif _is_a_cut_of(now, before):
        threshold = "raised"
    if threshold == "raised" and not other_scale:
        lowest = float(before.scores.min())
        room = 3 * float(np.ptp(np.sort(before.scores)[:10])) / min(len(before.scores), 10)
        matching = _simplest_between(lowest - max(room, 1e-6), lowest)
    pooled = [pool(list(zip(side, levels, strict=True)), groups) for side in zip(*sides, strict=True)]
    levelled = AtEqualFalseBoxes(pooled, groups)
    return Explanation(
        threshold=threshold,
        matching_threshold=matching,
        other_scale=other_scale,
        recall_at_equal_false_boxes=(levelled.recalls[0], levelled.recalls[1]),
        interval=levelled.lead(1, 0, 0.975),
    )


def _joined(levels: Sequence[Boxes]) -> Boxes:
    return Boxes(
        images=np.concatenate([level.images for level in levels]),
        scores=np.concatenate([level.scores for level in levels]),
        found=np.concatenate([level.found for level in levels]),
        false=np.concatenate([level.false for level in levels]),
        other_scores=np.concatenate([level.other_scores for level in levels]),
    )


def _is_a_cut_of(strict: Boxes, loose: Boxes) -> bool:
    """Whether `strict` holds just those boxes of `loose` that score above some value."""
    if not 0 < len(strict.scores) < len(loose.scores):
        return False
    _, lowest_kept = _cut(loose, len(strict.scores))
    only_loose = np.isnan(loose.other_scores)
    differing = np.count_nonzero(only_loose) + np.count_nonzero(np.isnan(strict.other_scores))
    return bool(np.count_nonzero(loose.scores[only_loose] < lowest_kept) >= _EXPLAINED * differing)


def _cut(boxes: Boxes, kept: int) -> tuple[float, float]:
    """The highest score that goes and the lowest that stays, if the best `kept` boxes stay."""
    scores = np.sort(boxes.scores)[::-1]
    return float(scores[kept]), float(scores[kept - 1])


def _simplest_between(low: float, high: float) -> float:
    """The number with the fewest decimals that is over `low` and at most `high`."""
    for decimals in range(6):
        value = np.floor(high * 10**decimals + 1e-3) / 10**decimals
        if value > low:
            return float(value)
    return high


def _on_another_scale(before: Boxes, now: Boxes) -> bool:
    """The same boxes have other scores, or else the two ranges of scores do not even meet."""
    if not len(before.scores) or not len(now.scores):
        return False
    shared = ~np.isnan(now.other_scores)
    if np.count_nonzero(shared) >= _EXPLAINED * min(len(before.scores), len(now.scores)):
        shift = np.abs(now.scores[shared] - now.other_scores[shared]).mean()
        return bool(shift > _SAME_SCALE * np.abs(before.scores).max())
    return bool(now.scores.min() > before.scores.max() or now.scores.max() < before.scores.min())
