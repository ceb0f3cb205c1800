"""Two models' detections and the labels -> each image's share of each change."""

from .comparison import (
    ImageComparison,
    against_the_reference,
    compare,
    compare_image,
    estimate_reference,
    for_whole_dataset,
)
from .differences import (
    DISPUTED,
    FACELESS,
    SURE,
    Boxes,
    Difference,
    Evidence,
    difference,
    mean_evidence,
    mean_metrics,
)
from .groups import Groups, group_recalls
from .labelling import Labelling, agreed_labels, check_groups, given_labels
from .sides import Side, Sides
from .worst import worst_images

__all__ = [
    "DISPUTED",
    "FACELESS",
    "SURE",
    "Boxes",
    "Difference",
    "Evidence",
    "Groups",
    "ImageComparison",
    "Labelling",
    "Side",
    "Sides",
    "against_the_reference",
    "agreed_labels",
    "check_groups",
    "compare",
    "compare_image",
    "difference",
    "estimate_reference",
    "for_whole_dataset",
    "given_labels",
    "group_recalls",
    "mean_evidence",
    "mean_metrics",
    "worst_images",
]
