"""Losses against gains, one by one. Chance gives as well as takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...config import Case
from ...config.metrics import metric_named
from ..evidence import FACELESS, SURE, Side

ONE_SIDED = 0.2
"""Equal models gain about as much as they lose, and a damaged model gains next to nothing."""
FEWEST_LOSSES = 5
"""Another processor's arithmetic alone tips a few borderline detections."""
_FEWEST_LOSSES_IN_ONE_PLACE = 3


class Tally(NamedTuple):
    lost: float
    gained: float
    losses: int
    """How many faces, false boxes or images make up `lost`."""
    gains: int

    @classmethod
    def of_counts(cls, changes: np.ndarray) -> Tally:
        lost, gained = int(changes[changes > 0].sum()), -int(changes[changes < 0].sum())
        return cls(lost, gained, lost, gained)

    @property
    def is_one_sided(self) -> bool:
        return self.losses >= FEWEST_LOSSES and self.gained < ONE_SIDED * self.lost

    @property
    def is_a_loss(self) -> bool:
        return self.losses - self.gains >= _FEWEST_LOSSES_IN_ONE_PLACE


def tally(side: Side, cases: Sequence[Case], metric: str, group: str = "") -> Tally:
    is_count = metric_named(metric).is_count
    parts: list[np.ndarray] = [np.zeros(0)]
    for case in cases:
        level = side.evidence[case]
        assert level.counts
        before, now = level.counts
        if group == SURE:
            part = np.zeros(0) if level.sure_losses is None else level.sure_losses
        elif metric == "recall":
            part = before.found.astype(np.int8) - now.found
        elif group == FACELESS:
            part = (now.false - before.false)[side.groups.faceless]
        elif is_count:
            part = now.false - before.false
        elif metric_named(metric).kind == "error":
            means = level.face_means.get(metric)
            part = np.zeros(0) if means is None else means.now - means.before
        else:
            part = level.shares[metric]
        parts.append(part[part != 0])
    changes = np.concatenate(parts)
    if is_count:
        return Tally.of_counts(changes)
    lost, gained = changes[changes > 0], -changes[changes < 0]
    return Tally(lost.sum(), gained.sum(), len(lost), len(gained))
