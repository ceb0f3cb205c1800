"""A test's result in words."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..config.gate import FALSE_BOXES
from ..phrases import counted, listed
from .evidence import DISPUTED, FACELESS
from .results import Explanation, Finding, ReleaseResult, WorseImage

_METRIC_NAMES = {
    "area_iou": "area IoU",
    "area_precision": "area precision",
    "area_recall": "area recall",
    "f1": "F1",
    "ap50": "AP",
    FALSE_BOXES: "false boxes per image",
}
_WHY = {
    "limit": "the config's limit",
    "beyond chance": "too many images got worse for it to be chance",
    "collapse": "no drop this large passes",
}
_MOST_GROUPS = 3
_NOTABLE_CHANGE = 0.005


class Wording(NamedTuple):
    labelled: bool = True
    level: Callable[[str, float], str] = lambda distortion, level: str(level)
    """A distortion's level, with its unit where that is known."""

    def metric(self, metric: str) -> str:
        if metric == "recall" and not self.labelled:
            return "agreement"
        return _METRIC_NAMES.get(metric, metric)

    def place(self, distortion: str | None, level: float | None = None) -> str:
        """The start of a sentence."""
        if distortion is None:
            return "Over all levels"
        if distortion == "clean":
            return "On clean images"
        if level is None:
            return f"Under {distortion}"
        return f"Under {distortion} at {self.level(distortion, level)}"

    def finding(self, finding: Finding) -> str:
        what = self.metric(finding.metric)
        if finding.group == DISPUTED:
            what = f"its share of the {DISPUTED}"
        elif finding.group == FACELESS or finding.reason == "blind images":
            what += f" on {finding.group}"
        elif finding.group:
            what += f' in the group "{finding.group}"'
        way = "rose" if finding.now > finding.baseline else "fell"
        place = self.place(finding.distortion, finding.level)
        return f"{place}, {what} {way} from {finding.baseline:.3f} to {max(finding.now, 0):.3f}."


class MainFindings(NamedTuple):
    whole: list[Finding]
    """The worst loss of all faces, and the worst rise in false boxes."""
    groups: list[Finding]
    """The worst groups, each with its widest loss."""


def paragraph(lines: Sequence[str]) -> str:
    return "\n  ".join(lines)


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
    lines = [f"worst images: {names}"]
    if images[0].command:
        lines.append(f"see the first: {images[0].command}")
    return lines


def release_lines(release: ReleaseResult, findings: Sequence[Finding]) -> list[str]:
    """Of a release that regressed or is in doubt. `findings` holds those of its levels and curves too."""
    wording = Wording(labelled=release.disputed is None)
    if release.verdict == "inconclusive":
        lines = doubt_sentences(release, wording)
    else:
        whole, groups = main_findings(findings)
        lines = [f"{release.detector} regressed{_extent(findings)}", *map(wording.finding, whole + groups)]
    if release.lost or release.gained:
        lost = counted(release.lost, "face")
        lines.append(f"Summed over the levels, it lost {lost} and gained {release.gained:,}.")
    if release.explanation:
        lines += explanation_sentences(release.explanation, wording)
    return lines


def main_findings(findings: Sequence[Finding]) -> MainFindings:
    def weight(finding: Finding) -> tuple[bool, bool, bool, float]:
        """A mean goes before a level, recall before the rest, and for a group the whole matrix first."""
        overall = finding.distortion is None
        widest = overall if finding.group else not overall
        return finding.level is None, finding.metric == "recall", widest, abs(finding.baseline - finding.now)

    worst: dict[tuple[bool, str], Finding] = {}
    for finding in sorted(findings, key=weight, reverse=True):
        worst.setdefault((finding.metric == FALSE_BOXES, finding.group), finding)
    whole, groups = [], []
    for finding in worst.values():
        of_all = finding.group in ("", FACELESS, DISPUTED) or finding.reason == "blind images"
        (whole if of_all else groups).append(finding)
    # Any large loss leaves some images with little. They are the cause only if nothing at all is left.
    whole = [finding for finding in whole if finding.reason != "blind images" or finding.now == 0] or whole
    groups.sort(key=lambda finding: finding.now - finding.baseline)
    return MainFindings(whole, groups[:_MOST_GROUPS])


def doubt_sentences(release: ReleaseResult, wording: Wording) -> list[str]:
    """A heading, and then sentences."""
    if any(doubt.images_needed is None for doubt in release.doubts):
        heading = f"{release.detector} is inconclusive: the two models agree on too few faces"
        return [heading, "Only labels can tell which of them is right."]
    doubt = max(release.doubts, key=lambda doubt: doubt.bound)
    loss = f"{wording.metric(doubt.metric)} could have fallen by as much as {doubt.bound:.2f}"
    return [
        f"{release.detector} is inconclusive: these images are too few to tell",
        f"{wording.place(doubt.distortion)}, {loss}.",
        f"About {max(doubt.images_needed or 0 for doubt in release.doubts):,} images would settle it.",
    ]


def bound_sentence(release: ReleaseResult, wording: Wording) -> str:
    recall = wording.metric("recall")
    if not release.lost:
        return f"It lost no face on the images that ran, so there {recall} fell by at most 0.000."
    bound = math.ceil((release.recall_bound or 0) * 1000 - 1e-6) / 1000
    return (
        f"On clean images and under each distortion, {recall} fell by at most {bound:.3f} (95% confidence)."
    )


def explanation_sentences(explanation: Explanation, wording: Wording) -> Iterator[str]:
    if explanation.threshold:
        sentence = f"It is the same model with its score threshold {explanation.threshold}"
        if explanation.matching_threshold is not None:
            sentence += f"; a threshold of {explanation.matching_threshold:g} would match the baseline"
        yield sentence + "."
    else:
        before, now = explanation.recall_at_equal_false_boxes
        recall, figures = f"{wording.metric('recall')} over all levels", f"from {before:.3f} to {now:.3f}"
        if before - now >= _NOTABLE_CHANGE:
            yield f"The model itself is worse: even at equal false boxes, {recall} falls {figures}."
        elif now - before >= _NOTABLE_CHANGE:
            yield f"The two give different boxes. At equal false boxes, {recall} rises {figures}."
        else:
            yield f"The two give different boxes. At equal false boxes, {recall} stays near {before:.2f}."
    if explanation.other_scale:
        yield "Its scores are on another scale than the baseline's, so a threshold does not carry over."


def _extent(findings: Sequence[Finding]) -> str:
    names = list(dict.fromkeys(finding.distortion for finding in findings if finding.distortion))
    parts = ["on clean images"] if "clean" in names else []
    if distortions := [name for name in names if name != "clean"]:
        parts.append(f"under {listed(distortions, 4)}")
    return f" {' and '.join(parts)}" if parts else ""
