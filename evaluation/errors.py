"""Errors that users can act on."""

from collections.abc import Iterable
from difflib import get_close_matches

from ..detectors import DetectorError


class FacegateError(Exception):
    """Bad input or a broken set-up. The message is complete, and is shown without a traceback."""


USER_ERRORS = (FacegateError, DetectorError)


def nearest(wrong: object, choices: Iterable[str]) -> str:
    """The end of a message about a wrong name: the closest right one, or else all of them."""
    choices = list(choices)
    close = get_close_matches(str(wrong).lower(), choices, n=1, cutoff=0.5)
    if close:
        return f"did you mean {close[0]!r}?"
    if len(choices) > 20:
        choices[20:] = ["…"]
    return "choose from " + ", ".join(choices)
