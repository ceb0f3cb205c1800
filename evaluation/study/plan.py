"""The paper's distortions, and the names of its 64 models."""

from typing import TypeAlias

Level: TypeAlias = tuple[str, float]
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
