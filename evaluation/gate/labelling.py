"""What a detector's boxes are scored against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..config import Config
from ..datasets import Sample
from ..errors import FacegateError, nearest
from .agreement import agree
from .groups import Disputes, Groups, group_faces


class Labelling(NamedTuple):
    samples: Sequence[Sample]
    """In the dataset's order."""
    groups: Groups


def given_labels(config: Config, samples: Sequence[Sample]) -> Labelling:
    return _checked(config, Labelling(samples, group_faces(samples)))


def agreed_labels(
    config: Config,
    samples: Sequence[Sample],
    reference: Sequence[np.ndarray],
    candidate: Sequence[np.ndarray],
) -> Labelling:
    """From the two models' detections on the clean images."""
    agreements = [agree(*image) for image in zip(samples, reference, candidate, strict=True)]
    labelled = [agreement.labels for agreement in agreements]
    disputes = Disputes(
        only_before=np.array([agreement.only_before for agreement in agreements]),
        only_now=np.array([agreement.only_now for agreement in agreements]),
    )
    return _checked(
        config, Labelling(labelled, group_faces(labelled).model_copy(update={"disputes": disputes}))
    )


def _checked(config: Config, labelling: Labelling) -> Labelling:
    known = labelling.groups.by_name
    for rule in *config.gate.limits, *config.gate.require:
        if rule.group and rule.group not in known:
            raise FacegateError(
                f"{config.path}: no face is in the group {rule.group!r}; {nearest(rule.group, known)}"
            )
    return labelling
