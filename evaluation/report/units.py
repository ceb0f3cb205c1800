"""Numbers as a sentence or a table gives them."""

from ..gate.results import Axis
from ..phrases import signed

_LEVEL_FORMS = (
    ("%", "{}%"),
    ("px", "{} px"),
    ("quality", "quality {}"),
    ("variance", "variance {}"),
    ("degrees", "{}°"),
    ("stops", "{} stops"),
    ("rate factor", "CRF {}"),
)


def level_text(axis: Axis, level: float) -> str:
    """As in "60%" or "quality 15", by the axis's label."""
    for word, form in _LEVEL_FORMS:
        if word in axis.unit:
            return form.format(level)
    return f"{axis.unit} {level}".strip()


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def points(change: float) -> str:
    """A difference of two shares."""
    return signed(100 * change, 1)
