"""A test's result in words."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...config.metrics import LANDMARK_ERROR, metric_named
from ...phrases import counted, listed
from ..evidence import DISPUTED, FACELESS, SURE
from ..results import Finding, Margin, ReleaseResult, WorseImage

WHY = {
    "limit": "the config's limit",
    "beyond chance": "too many images got worse for it to be chance",
    "beyond margin": "more than retrains differ",
    "collapse": "no drop this large passes",
    "one-sided": "the model gained almost nothing, so this is not chance",
}
_OF_NO_GROUP = ("", FACELESS, SURE, DISPUTED)
DRIFT = "Against the last model alone it would pass, but the small losses since the anchor add up."
_MOST_GROUPS = 3


class Wording(NamedTuple):
    labelled: bool = True
    level: Callable[[str, float], str] = lambda distortion, level: str(level)
    """A distortion's level, with its unit where that is known."""

    def metric(self, metric: str) -> str:
        if metric == "recall" and not self.labelled:
            return "agreement"
        return metric_named(metric).words

    def place(self, distortion: str | None, level: float | None = None) -> str:
        """The start of a sentence."""
        if distortion is None:
            return "Over all levels"
        if distortion == "clean":
            return "On clean images"
        if level is None:
            return f"Under {distortion}"
        return f"Under {distortion} at {self.level(distortion, level)}"

    def subject(self, finding: Finding) -> str:
        what = self.metric(finding.metric)
        if finding.group == DISPUTED:
            what = f"its share of the {DISPUTED}"
        elif finding.group == SURE:
            what += f" of the {SURE}"
        elif finding.group == FACELESS or finding.reason == "blind images":
            what += f" on {finding.group}"
        elif finding.group:
            what += f' in the group "{finding.group}"'
        return what

    def finding(self, finding: Finding) -> str:
        text = metric_named(finding.metric).text
        way = "rose" if finding.now > finding.baseline else "fell"
        place = self.place(finding.distortion, finding.level)
        start = "the anchor's " if finding.anchor else ""
        if finding.group == SURE:
            since = " since the anchor" if finding.anchor else ""
            return f"{place}, it loses on balance about {sure_loss(finding):.1%} of the {SURE}{since}."
        figures = f"from {start}{text(finding.baseline)} to {text(finding.now)}"
        return f"{place}, {self.subject(finding)} {way} {figures}."


class MainFindings(NamedTuple):
    whole: list[Finding]
    """Of all faces, the worst loss in each kind of metric."""
    groups: list[Finding]
    """The worst groups, each with its widest loss."""


def sure_loss(finding: Finding) -> float:
    """As a share of the sure faces, which are half of those that are found."""
    return min(2 * (1 - finding.now / finding.baseline), 1) if finding.baseline else 0


def paragraph(lines: Sequence[str]) -> str:
    return "\n  ".join(line for line in lines if line)


def finding_line(finding: Finding) -> str:
    """A row of figures, under a heading that says where."""
    name = f"{finding.metric} ({finding.group})" if finding.group else finding.metric
    reference = "anchor" if finding.anchor else "baseline"
    metric = metric_named(finding.metric)
    way, amount = "drop" if metric.kind == "score" else "rise", abs(finding.baseline - finding.now)
    return (
        f"{name:<15} {reference} {metric.text(finding.baseline)}  now {metric.text(finding.now)}  "
        f"{way} {metric.amount_text(amount)}  allowed {way} {metric.amount_text(finding.allowed)}  "
        f"({WHY[finding.reason]})"
    )


def worst_image_lines(images: Sequence[WorseImage]) -> list[str]:
    if not (images := [image for image in images if not image.disputed]):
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
    if findings and all(finding.anchor for finding in findings):
        lines.append(DRIFT)
    if release.margin:
        lines.append(margin_sentence(release.margin))
    return [*lines, *explanation_sentences(release, wording)]


def main_findings(findings: Sequence[Finding]) -> MainFindings:
    def weight(finding: Finding) -> tuple[bool, bool, bool, bool, float]:
        """A mean goes before a level, recall before the rest, and for a group the whole matrix first."""
        overall = finding.distortion is None
        widest = overall if finding.group not in ("", SURE) else not overall
        size = abs(finding.baseline - finding.now)
        return not finding.anchor, finding.level is None, finding.metric == "recall", widest, size

    worst: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=weight, reverse=True):
        worst.setdefault((metric_named(finding.metric).kind, finding.group), finding)
    whole, groups = [], []
    for finding in worst.values():
        of_all = finding.group in _OF_NO_GROUP or finding.reason == "blind images"
        (whole if of_all else groups).append(finding)
    if any(finding.metric == "recall" and not finding.group for finding in whole):  # it holds the sure faces
        whole = [finding for finding in whole if finding.group != SURE]
    groups.sort(key=lambda finding: finding.now - finding.baseline)
    return MainFindings(whole, groups[:_MOST_GROUPS])


def doubt_sentences(release: ReleaseResult, wording: Wording, distortion: str = "") -> list[str]:
    """A heading, and then sentences on the worst doubt, of all or under one distortion."""
    heading = f"{release.detector} is inconclusive"
    doubts = [doubt for doubt in release.doubts if doubt.distortion == distortion] or release.doubts
    doubt = max(doubts, key=lambda doubt: (doubt.images_needed is None, doubt.bound))
    if doubt.cause == "left out":
        return [
            f"{heading}: the model and the dataset both changed",
            f"The dataset's change leaves out {doubt.bound:.0%} of the baseline, which could hide a loss.",
            "Record the changed dataset with the accepted model first, or give a reason.",
        ]
    if doubt.cause == "few units":
        return [
            f"{heading}: these images are too few to tell",
            f"{wording.place(doubt.distortion)}, it loses faces, and nothing tells that from chance.",
            "A video counts as one image, and so do the copies of a photograph.",
            f"About {doubt.images_needed} images or videos are the least that could settle it.",
        ]
    if doubt.cause == "few images":
        amount = metric_named(doubt.metric).amount_text(doubt.bound)
        loss = f"{wording.metric(doubt.metric)} could have fallen by as much as {amount}"
        return [
            f"{heading}: these images are too few to tell",
            f"{wording.place(doubt.distortion)}, {loss}.",
            f"About {max(doubt.images_needed or 0 for doubt in release.doubts):,} images would settle it.",
        ]
    if doubt.cause == "other points":
        return [
            f"{heading}: the two models' points cannot be compared",
            "They give different numbers of points for a face.",
            f'To gate the boxes alone, give {LANDMARK_ERROR} the tolerance "watch".',
        ]
    disagreements = {
        "points apart": f"On clean images, their points lie {doubt.bound:.0%} of a face's size apart.",
        "missed": "On clean images, it lacks too many of the other model's boxes.",
        "added": "On clean images, it adds more boxes than the other model has.",
        "drawn apart": f"On clean images, their boxes of one face overlap by only {doubt.bound:.2f}.",
    }
    return [
        f"{heading}: the two models agree too little",
        disagreements[doubt.cause],
        "Only labels can tell which of them is right.",
    ]


def bound_sentence(release: ReleaseResult, wording: Wording, *, sampled: bool) -> str:
    bound = math.ceil((release.recall_bound or 0) * 1000 - 1e-6) / 1000
    fell = f"{wording.metric('recall')} fell by at most {metric_named('recall').amount_text(bound)}"
    if sampled:
        return (
            f"On average over each distortion, {fell} (95% confidence), "
            "counting the images that did not run. A single level may have lost more."
        )
    if not release.lost:
        return f"It lost no face on these images, so there {fell}."
    return f"On clean images and under each distortion, {fell} (95% confidence)."


def margin_sentence(margin: Margin) -> str:
    gained = f"It finds {margin.gained:.1%} new faces"
    if margin.share < 0.05:
        return f"{gained}, so it does not count as retrained, and got no margin."
    whose = "your calibrated margin" if margin.source == "calibrated" else "the default margin"
    if margin.share > 0.95:
        return f"{gained}, as a retrain does, so it got {whose} for retrains."
    return f"{gained}, so it got {margin.share:.0%} of {whose} for retrains."


def change_sentence(change: float, interval: tuple[float, float] | None) -> str:
    """Of a share, as in "+2.0 points (+1.1 to +2.9)"."""
    text = metric_named("recall").change_text
    return f"{text(change)} points" + (f" ({text(interval[0])} to {text(interval[1])})" if interval else "")


def explanation_sentences(release: ReleaseResult, wording: Wording) -> Iterator[str]:
    """None where the detections show no cause."""
    if not (explanation := release.explanation):
        return
    if explanation.threshold:
        sentence = f"It is the same model with its score threshold {explanation.threshold}"
        if explanation.matching_threshold is not None:
            sentence += f"; a threshold of {explanation.matching_threshold:g} would match the baseline"
        yield sentence + "."
    elif release.verdict == "regressed" and explanation.model_is_worse:
        before, now = explanation.recall_at_equal_false_boxes
        yield (
            f"The model itself is worse: even at equal false boxes, {wording.metric('recall')} "
            f"over all levels changes by {change_sentence(now - before, explanation.interval)}."
        )
    if explanation.other_scale:
        yield "Its scores are on another scale than the baseline's, so a threshold does not carry over."


def _extent(findings: Sequence[Finding]) -> str:
    names = list(dict.fromkeys(finding.distortion for finding in findings if finding.distortion))
    parts = ["on clean images"] if "clean" in names else []
    if distortions := [name for name in names if name != "clean"]:
        parts.append(f"under {listed(distortions, 4)}")
    return f" {' and '.join(parts)}" if parts else ""
