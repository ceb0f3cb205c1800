"""A test's result in words."""

import math
from collections.abc import Iterator, Sequence

from ..config.gate import FALSE_BOXES
from ..phrases import counted, listed
from .evidence import FACELESS
from .results import Doubt, Explanation, Finding, ReleaseResult, WorseImage

METRIC_NAMES = {
    "area_iou": "area IoU",
    "area_precision": "area precision",
    "area_recall": "area recall",
    "f1": "F1",
    "ap50": "AP",
    FALSE_BOXES: "false boxes per image",
    "aupr": "AUPR",
}
_WHY = {
    "limit": "the config's limit",
    "beyond chance": "too many images got worse for it to be chance",
    "collapse": "no drop this large passes",
    "one-sided": "the model gained next to nothing",
}
_MOST_GROUPS = 3


def paragraph(lines: Sequence[str]) -> str:
    return "\n  ".join(lines)


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def finding_line(finding: Finding) -> str:
    """A row of figures, under a heading that says where."""
    name = f"{finding.metric} ({finding.group})" if finding.group else finding.metric
    way = "rise" if finding.metric == FALSE_BOXES else "drop"
    return (
        f"{name:<15} baseline {finding.baseline:.3f}  now {finding.now:.3f}  "
        f"{way} {abs(finding.baseline - finding.now):.3f}  allowed {way} {finding.allowed:.3f}  "
        f"({_WHY[finding.reason]})"
    )


def worst_image_lines(images: Sequence[WorseImage]) -> list[str]:
    if not images:
        return []
    names = ", ".join(f"{image.image} ({image.lost} lost, {image.new_false} false)" for image in images)
    return [f"worst images: {names}", f"see the first: {images[0].command}"]


def finding_sentence(finding: Finding) -> str:
    if finding.distortion is None:
        where = "Over all levels"
    elif finding.distortion == "clean":
        where = "On clean images"
    elif finding.level is None:
        where = f"Under {finding.distortion}"
    else:
        where = f"Under {finding.distortion} {finding.level}"
    what = metric_name(finding.metric)
    if finding.group == FACELESS or finding.reason == "blind images":
        what += f" on {finding.group}"
    elif finding.group:
        what += f' in the group "{finding.group}"'
    way = "rose" if finding.now > finding.baseline else "fell"
    return f"{where}, {what} {way} from {finding.baseline:.3f} to {finding.now:.3f}."


def release_lines(release: ReleaseResult, findings: Sequence[Finding]) -> list[str]:
    """Of a release that regressed or is in doubt. `findings` holds those of its levels and curves too."""
    if release.verdict == "inconclusive":
        lines = [f"{release.detector} is inconclusive: these images are too few to tell"]
        lines.append(_doubt_sentence(max(release.doubts, key=lambda doubt: doubt.bound)))
        needed = max(doubt.images_needed for doubt in release.doubts)
        lines.append(f"About {needed:,} images would settle it.")
    else:
        lines = [f"{release.detector} regressed{_extent(findings)}"]
        lines += map(finding_sentence, _main_findings(findings))
    if release.lost or release.gained:
        lines.append(
            f"Summed over the levels, it lost {counted(release.lost, 'face')} and gained {release.gained:,}."
        )
    if release.explanation:
        lines += explanation_sentences(release.explanation)
    return lines


def bound_sentence(release: ReleaseResult, images: int) -> str:
    bound = math.ceil((release.recall_bound or 0) * 1000 - 1e-6) / 1000
    if not release.lost:
        where = f"on these {counted(images, 'image')}"
        return f"{release.detector} lost no face: {where}, recall fell by at most 0.000."
    return (
        f"{release.detector}: on clean images and under each distortion, "
        f"recall fell by at most {bound:.3f} (95% confidence)."
    )


def explanation_sentences(explanation: Explanation) -> Iterator[str]:
    if explanation.threshold:
        sentence = f"Cause: it is the baseline's model with its score threshold {explanation.threshold}"
        if explanation.matching_threshold is not None:
            sentence += f"; a threshold of {explanation.matching_threshold:g} would match the baseline"
        yield sentence + "."
    else:
        before, now = explanation.recall_at_equal_false_boxes
        yield f"At equal false boxes, recall over all levels goes from {before:.3f} to {now:.3f}."
    if explanation.other_scale:
        yield "Its scores are on another scale than the baseline's, so a threshold does not carry over."


def _extent(findings: Sequence[Finding]) -> str:
    names = list(dict.fromkeys(finding.distortion for finding in findings if finding.distortion))
    parts = ["on clean images"] if "clean" in names else []
    if distortions := [name for name in names if name != "clean"]:
        parts.append(f"under {listed(distortions, 4)}")
    return f" {' and '.join(parts)}" if parts else ""


def _main_findings(findings: Sequence[Finding]) -> list[Finding]:
    """The worst loss of all faces, the worst rise in false boxes, and the worst groups."""

    def weight(finding: Finding) -> tuple[bool, bool, bool, float]:
        drop = abs(finding.baseline - finding.now)
        return finding.level is None, finding.metric == "recall", finding.distortion is not None, drop

    worst: dict[tuple[bool, str], Finding] = {}
    for finding in sorted(findings, key=weight, reverse=True):
        worst.setdefault((finding.metric == FALSE_BOXES, finding.group), finding)
    whole = [finding for finding in worst.values() if finding.group in ("", FACELESS)]
    groups = [finding for finding in worst.values() if finding.group not in ("", FACELESS)]
    groups.sort(key=lambda finding: finding.now / max(finding.baseline, 1e-9))
    return whole + groups[:_MOST_GROUPS]


def _doubt_sentence(doubt: Doubt) -> str:
    where = "On clean images" if doubt.distortion == "clean" else f"Under {doubt.distortion}"
    way = "fell" if doubt.drop > 0 else "rose"
    return (
        f"{where}, {metric_name(doubt.metric)} {way} by {abs(doubt.drop):.3f}, "
        f"and a drop of up to {doubt.bound:.2f} cannot be ruled out."
    )
