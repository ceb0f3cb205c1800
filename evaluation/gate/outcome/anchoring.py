"""Whether a recording moves the anchor to the new model."""

from typing import Literal

from ..evidence import Side, Sides
from ..rule import Rules, improves_overall
from .cause import explain

AnchorMove = Literal["first", "same", "better", "accepted", "stays"]
_LEAST_LEAD = 0.005
"""In recall at equal false boxes, as in a comparison's ranking."""


def anchor_move(rules: Rules, sides: Sides, *, accepted: bool) -> AnchorMove:
    side = sides.anchor if sides.anchor.evidence else sides.baseline
    if accepted:
        return "accepted"
    if not side.evidence:
        return "first"
    if all(level.same_boxes for level in side.evidence.values()):
        return "same"
    return "better" if _is_surely_better(rules, side) else "stays"


def _is_surely_better(rules: Rules, side: Side) -> bool:
    """A lower threshold finds more too. Were that enough, false boxes could creep up with each recording."""
    if not improves_overall(rules, side):
        return False
    explanation = explain(list(side.evidence.values()), side.groups)
    if explanation is None:  # an add-on has no boxes
        return True
    before, now = explanation.recall_at_equal_false_boxes
    return now - before > _LEAST_LEAD
