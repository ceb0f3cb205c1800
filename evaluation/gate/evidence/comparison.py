"""Reference, candidate and labels -> evidence. Nothing here touches a file, a process or pytest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...config.metrics import FALSE_BOXES, metric_named
from ...datasets import Sample
from ...inference.detections import STEPS_PER_PIXEL, pair_boxes
from ...metrics import ImageScore, Summary, summarise
from .differences import Boxes, Counts, Evidence
from .groups import Groups
from .labelling import Labelling

_SAME_BOX_IOU = 0.9
_ROUNDING_PIXELS = 2 / STEPS_PER_PIXEL
_ROUNDING_OF_SCORES = 1e-4
_LEAST_SHARE_OF_AP = 0.25
"""In faces."""


@dataclass(frozen=True)
class ImageComparison:
    labels: Sample
    before: ImageScore
    now: ImageScore
    scores_now: np.ndarray
    """Per box of the reference, the candidate's score for the same box, or NaN."""
    scores_before: np.ndarray
    """Per box of the candidate, the reference's."""


def compare_image(
    labelling: Labelling, labels: Sample, reference: np.ndarray, now: ImageScore
) -> ImageComparison:
    """The reference's boxes are scored anew, against today's labels and by today's code."""
    candidate = now.detections
    if not _is_the_same(reference, candidate):
        reference = _without_rounding_differences(reference, candidate)
    if _is_the_same(reference, candidate):
        return ImageComparison(labels, now, now, candidate[:, 4], candidate[:, 4])
    before = labelling.score(labels, reference)
    in_before, in_now = pair_boxes(before.detections, candidate, _SAME_BOX_IOU)
    scores_now, scores_before = np.full(len(reference), np.nan), np.full(len(candidate), np.nan)
    scores_now[in_before], scores_before[in_now] = candidate[in_now, 4], before.detections[in_before, 4]
    return ImageComparison(labels, before, now, scores_now, scores_before)


def compare(
    images: Sequence[ImageComparison], compared: np.ndarray, groups: Groups, clean: dict[str, float]
) -> Evidence:
    """`compared` marks those of the dataset's images that `images` holds. For `clean`, see `Evidence`."""
    keys = [image.labels.digest for image in images]
    scores_before, scores_now = [image.before for image in images], [image.now for image in images]
    before, now = summarise(scores_before, keys), summarise(scores_now, keys)

    def counts(scores: list[ImageScore]) -> Counts:
        found = np.concatenate([score.found for score in scores])
        return Counts(
            found=_spread(found, compared[groups.image_of_face]),
            false=_spread(np.array([score.false.sum() for score in scores], np.int32), compared),
        )

    faces, places = compared[groups.image_of_face], np.flatnonzero(compared)
    counts_before, counts_now = counts(scores_before), counts(scores_now)
    lost, gained = counts_before.found & ~counts_now.found, counts_now.found & ~counts_before.found
    sure_losses = np.zeros(len(faces), np.int8)
    if lost.any():
        sure_losses[lost & _spread(_sure_faces(scores_before), faces)] = 1
    if gained.any():
        sure_losses[gained & _spread(_sure_faces(scores_now), faces)] = -1
    shares = _shares(before, now, np.array([score.faces - score.out_of_view for score in scores_now]))
    shares[FALSE_BOXES] = (counts_now.false - counts_before.false)[compared] / len(images)
    in_view = None
    if any(score.out_of_view for score in scores_now):
        in_view = _spread(np.concatenate([image.labels.in_view for image in images]), faces)
    return Evidence(
        compared=compared,
        before=before.metrics,
        now=now.metrics,
        shares={metric: _spread(values.astype(np.float32), compared) for metric, values in shares.items()},
        counts=(counts_before, counts_now),
        in_view=in_view,
        sure_losses=sure_losses,
        boxes=(
            _boxes(places, scores_before, [image.scores_now for image in images]),
            _boxes(places, scores_now, [image.scores_before for image in images]),
        ),
        clean=clean,
        same_boxes=all(image.before is image.now for image in images),
    )


def for_whole_dataset(evidence: Evidence, reference: Mapping[str, float], comparable: int) -> Evidence:
    """Of a sample. The candidate's metrics are estimated as the reference's plus the sample's change."""
    before = {metric: reference[metric] for metric in evidence.before}
    now = {metric: value + evidence.now[metric] - evidence.before[metric] for metric, value in before.items()}
    not_run = 1 - int(evidence.compared.sum()) / comparable
    return evidence.model_copy(update={"before": before, "now": now, "not_run": not_run})


def estimate_reference(
    sample: Mapping[str, float], clean_sample: Mapping[str, float], clean_whole: Mapping[str, float]
) -> dict[str, float]:
    """Its metrics at a level that it has run on a sample only, given those on the clean images.

    A few images are far easier or harder than the rest. Their clean metrics tell by how much.
    """
    estimates = dict(sample)
    for metric, value in sample.items():
        if not metric_named(metric).is_price and clean_sample[metric]:
            estimates[metric] = min(value * clean_whole[metric] / clean_sample[metric], 1)
    return estimates


def _sure_faces(scores: Sequence[ImageScore]) -> np.ndarray:
    """Per face, whether its detection scores above the median of the model's hits, on whatever scale."""
    found = np.concatenate([score.found for score in scores])
    confidence = np.concatenate([score.detections[score.finders[score.found], 4] for score in scores])
    return _spread(confidence > np.median(confidence), found)


def _is_the_same(reference: np.ndarray, candidate: np.ndarray) -> bool:
    """Points that the reference lacks make no difference."""
    if not len(reference):
        return not len(candidate)
    if np.isnan(reference[:, 5:]).all():
        return np.array_equal(reference[:, :5], candidate[:, :5])
    return np.array_equal(reference, candidate, equal_nan=True)


def _without_rounding_differences(reference: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    """The reference, with the candidate's numbers wherever the two differ by rounding alone.

    A thousandth of a pixel would otherwise move an edge on a half pixel by a whole one, or break a tie.
    """
    in_reference, in_candidate = pair_boxes(reference, candidate, _SAME_BOX_IOU)
    width = reference.shape[1] if reference.shape[1] == candidate.shape[1] else 5
    old, new = reference[in_reference, :width], candidate[in_candidate, :width]
    limits = np.full(old.shape, _ROUNDING_PIXELS)
    limits[:, 4] = _ROUNDING_OF_SCORES * np.abs(old[:, 4])
    close = np.abs(old - new) <= limits
    close[:, :4] = close[:, :4].all(axis=1, keepdims=True)
    reference = reference.astype(float)
    reference[in_reference, :width] = np.where(close, new, old)
    return reference


def _shares(before: Summary, now: Summary, faces: np.ndarray) -> dict[str, np.ndarray]:
    """Each image's share of each metric's worsening."""
    shares = {name: metric_named(name).drop(before.parts[name], now.parts[name]) for name in before.parts}
    # Any change moves every other image's part of AP a little, and all the same way. That is no evidence.
    shares["ap50"][np.abs(shares["ap50"]) * faces.sum() < _LEAST_SHARE_OF_AP] = 0
    boxes_before, boxes_now = before.found + before.false, now.found + now.false
    shares["precision"] = _shares_of_ratio(before.found, boxes_before, now.found, boxes_now)
    shares["f1"] = _shares_of_ratio(2 * before.found, faces + boxes_before, 2 * now.found, faces + boxes_now)
    return shares


def _shares_of_ratio(
    above_before: np.ndarray, below_before: np.ndarray, above_now: np.ndarray, below_now: np.ndarray
) -> np.ndarray:
    """Of the drop in a ratio of sums. Taken at the midpoint, they add up to it exactly."""
    total_before, total_now = max(below_before.sum(), 1), max(below_now.sum(), 1)
    ratio = (above_before.sum() / total_before + above_now.sum() / total_now) / 2
    return ((above_before - above_now) - ratio * (below_before - below_now)) / (
        (total_before + total_now) / 2
    )


def _spread(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values where `places` is true, and zeros elsewhere."""
    whole = np.zeros(len(places), values.dtype)
    whole[places] = values
    return whole


def _boxes(places: np.ndarray, scores: Sequence[ImageScore], other_scores: Sequence[np.ndarray]) -> Boxes:
    counts = [len(score.matches) for score in scores]
    first_boxes = np.repeat(np.cumsum([0, *counts[:-1]]), [score.faces for score in scores])
    finders = np.concatenate([score.finders for score in scores])
    return Boxes(
        images=np.repeat(places, counts).astype(np.int32),
        scores=np.concatenate([score.detections[:, 4] for score in scores]).astype(np.float32),
        found=np.bincount((first_boxes + finders)[finders >= 0], minlength=sum(counts)).astype(np.int16),
        false=np.concatenate([score.false for score in scores]),
        other_scores=np.concatenate(other_scores).astype(np.float32),
    )
