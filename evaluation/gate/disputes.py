"""Without labels: the decision on the faces that only one of the two models finds on clean images.

The other tests use the faces that both find there, and so cannot see a model that finds fewer to begin with.
"""

from collections.abc import Iterator

from ..config import Case
from .decide import Check, check_chance, check_limit
from .evidence import DISPUTED, Difference, Evidence, signed_root
from .groups import Groups
from .results import Doubt, Finding
from .rules import CEILING, CURVE_FLOOR, FEWEST_LOSSES, ONE_SIDED, Rules

_MOST_DISPUTED = 1 / 3
"""If the candidate misses more of the reference's faces, what it finds instead could be anything."""
_MOST_ADDED = 1
"""For each face of the reference. So many more boxes may as well be a flood of false ones."""


def disputed_losses(rules: Rules, case: Case, clean: Evidence, groups: Groups) -> Iterator[Finding]:
    assert groups.disputes
    only_before, only_now = groups.disputes.only_before, groups.disputes.only_now
    agreed = groups.faces_per_image[clean.compared].sum()
    faces = agreed + only_before.sum() + only_now.sum()
    if not faces:
        return
    lost = groups.per_unit(only_before - only_now)
    before, now = (agreed + only_before.sum()) / faces, (agreed + only_now.sum()) / faces
    change = Difference("recall", DISPUTED, before, now, lost / faces, signed_root(lost), len(lost))
    tolerance = rules.tolerance(case, "recall")
    if isinstance(tolerance, float):
        check = check_limit(change, tolerance)
    elif only_before.sum() >= FEWEST_LOSSES and only_now.sum() < ONE_SIDED * only_before.sum():
        check = Check(change, CURVE_FLOOR, "one-sided", improved=False)
    else:
        check = check_chance(change, CURVE_FLOOR, rules.curve_chance("recall"), CEILING)
    if check.failed:
        yield check.finding("clean")


def too_little_agreement(clean: Evidence, groups: Groups) -> Iterator[Doubt]:
    assert groups.disputes
    agreed, missed = groups.faces_per_image[clean.compared].sum(), groups.disputes.only_before.sum()
    share = missed / (agreed + missed) if agreed else 1.0
    flooded = groups.disputes.only_now.sum() > _MOST_ADDED * (agreed + missed)
    if share > _MOST_DISPUTED or flooded:
        yield Doubt(distortion="clean", metric="recall", drop=0, bound=share, images_needed=None)
