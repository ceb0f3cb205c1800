"""Numbers as a sentence or a table gives them."""

from ..gate.results import Axis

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


def signed(value: float, decimals: int) -> str:
    """With a real minus sign, and no sign on what rounds to zero."""
    if round(value, decimals) == 0:
        return f"{0:.{decimals}f}"
    return f"{value:+.{decimals}f}".replace("-", "−")
