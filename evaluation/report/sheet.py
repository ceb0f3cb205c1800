"""What range.html says of a model and its test, beside the range itself."""

from collections.abc import Iterator

from ..config.metrics import FALSE_BOXES, metric_named
from ..gate.profiles import Profile
from ..phrases import counted, listed
from .overview import Overview

_MOST_HASHES = 4


def sheet_facts(overview: Overview, profile: Profile) -> Iterator[tuple[str, str]]:
    results, identity = overview.results, profile.identity
    call = identity["parameters"].get("call")
    yield "Model", f"{identity['kind']}, {call}" if call else identity["kind"]
    hashes = [
        f"{name} {value}" for part in ("files", "code") for name, value in identity.get(part, {}).items()
    ]
    yield "SHA-256 starts", listed(hashes, _MOST_HASHES) or "The model has no file of its own."
    yield "Threshold", _threshold(profile)
    found = "faces" if results.labelled else "agreed faces"
    false_boxes = metric_named(FALSE_BOXES).text(profile.false_boxes)
    yield (
        "Clean images",
        f"It finds {profile.clean_recall:.1%} of the {found}, with {false_boxes} false boxes per image.",
    )
    faces = f"with {counted(results.dataset['faces'], 'face')}" if results.labelled else "without labels"
    yield (
        "Dataset",
        f"{counted(results.dataset['images'], 'image')} {faces}, hash {results.dataset['fingerprint']}",
    )
    if release := overview.releases.get(profile.detector):
        yield "The gate", overview.verdict_word(release.verdict)


def _threshold(profile: Profile) -> str:
    """A function of the user's keeps its threshold to itself, but its scores show it."""
    parameters = profile.identity["parameters"]
    parameters = parameters | parameters.get("params", {})
    named = [
        f"{name} = {value}"
        for name, value in parameters.items()
        if value is not None
        and (name in ("score", "conf", "confidence", "min_neighbors") or "thresh" in name)
    ]
    text = ", ".join(named) or "The model's own"
    if profile.lowest_score is None:
        return f"{text}."
    return f"{text}. Its lowest score on the clean images is {profile.lowest_score:.3f}."
