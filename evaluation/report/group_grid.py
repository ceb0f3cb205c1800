"""Recall by group, as the page shows it: the worst first, and shaded by the size of the loss."""

from typing import NamedTuple

from ..config.gate import group_name
from ..gate.results import GroupRecall
from .overview import Overview

_DEEPEST_LOSS = 0.25


class Change(NamedTuple):
    value: float | None
    shade: float
    """From 0 to 1."""


class GroupRow(NamedTuple):
    group: GroupRecall
    failed: bool
    overall: Change
    by_distortion: list[Change]


class GroupGrid(NamedTuple):
    detector: str
    scope: str
    distortions: list[str]
    rows: list[GroupRow]


def group_grids(overview: Overview) -> list[GroupGrid]:
    grids = []
    for detector, release in overview.releases.items():
        curves = [curve for curve in overview.results.curves if curve.detector == detector and curve.groups]
        if not curves:
            continue
        compared = [curve for curve in curves if curve.baseline]
        by_name = [{_name(group): group for group in curve.groups} for curve in compared]
        failed = {finding.group for finding in overview.findings(detector)}
        rows = [
            GroupRow(
                group,
                _name(group) in failed,
                _change(group),
                [_change(own.get(_name(group))) for own in by_name],
            )
            for group in release.groups or curves[0].groups
            if not group.everyone
        ]
        rows.sort(key=lambda row: (not row.failed, row.group.too_small, row.overall.value or 0))
        scope = (
            "over all levels"
            if release.groups
            else f"under {curves[0].distortion}".replace("under clean", "on clean images")
        )
        if rows:
            grids.append(GroupGrid(detector, scope, [curve.distortion for curve in compared], rows))
    return grids


def _name(group: GroupRecall) -> str:
    return group_name(group.attribute, group.value)


def _change(group: GroupRecall | None) -> Change:
    if group is None or group.baseline is None:
        return Change(None, 0)
    change = group.recall - group.baseline
    return Change(change, min(max(-change, 0) / _DEEPEST_LOSS, 1))
