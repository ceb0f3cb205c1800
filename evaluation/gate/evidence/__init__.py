"""Two models' detections and the labels -> each image's share of each change."""

from .comparison import (
    ImageComparison,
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
from .survey import Faces, Hits, Survey, SurveyedCurve, faces_of, mean_hits
from .unlabelled import unlabelled_boxes
from .worst import disputed_images, worst_images

__all__ = [
    "DISPUTED",
    "FACELESS",
    "SURE",
    "Boxes",
    "Difference",
    "Evidence",
    "Faces",
    "Groups",
    "Hits",
    "ImageComparison",
    "Labelling",
    "Side",
    "Sides",
    "Survey",
    "SurveyedCurve",
    "agreed_labels",
    "check_groups",
    "compare",
    "compare_image",
    "difference",
    "disputed_images",
    "estimate_reference",
    "faces_of",
    "for_whole_dataset",
    "given_labels",
    "group_recalls",
    "mean_evidence",
    "mean_hits",
    "mean_metrics",
    "unlabelled_boxes",
    "worst_images",
]
