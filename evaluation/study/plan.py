"""The paper's distortions, and the names of its 64 models."""

from collections.abc import Iterable

type Level = tuple[str, float]
"""A distortion and one of its levels."""

CLEAN: Level = ("clean", 0)
LABELS = {"gaussian_noise": "AWGN", "gaussian_blur": "GBlur", "jpeg": "JPEG"}
"""The study's distortions, and what the paper calls them."""
DESCRIPTORS = ("HOG", "QualHOG")
GENERAL = ("Prist", "All")
SPECIFIC = {
    distortion: [f"{label}-L1", *(f"{label}-L1-{last}" for last in range(2, 11))]
    for distortion, label in LABELS.items()
}
"""Per distortion, the training sets of the clean images and its mildest 1 to 10 levels."""
TRAINING_SETS = (*GENERAL, *(name for names in SPECIFIC.values() for name in names))
MODEL_NAMES = tuple(f"{descriptor}-{name}" for name in TRAINING_SETS for descriptor in DESCRIPTORS)


def mild_to_harsh(distortion: str, levels: Iterable[float]) -> list[Level]:
    return [(distortion, level) for level in sorted(levels, reverse=distortion == "jpeg")]


def levels_of(distortion: str) -> list[Level]:
    """The paper's ten levels."""
    from ...distortions import DISTORTIONS  # needs OpenCV, which reading a config should not

    return mild_to_harsh(distortion, DISTORTIONS[distortion].levels)


def training_levels() -> dict[str, list[Level]]:
    """The levels in each training set."""
    sets = {"Prist": [CLEAN], "All": [CLEAN, *(level for name in LABELS for level in levels_of(name))]}
    for distortion, names in SPECIFIC.items():
        for count, name in enumerate(names, 1):
            sets[name] = [CLEAN, *levels_of(distortion)[:count]]
    return sets
