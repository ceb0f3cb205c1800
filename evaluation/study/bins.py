"""The binning rule for NIQE, and where a binned curve first falls under a floor."""

from collections.abc import Sequence

import numpy as np

OVERALL_BINS, BINS_PER_DISTORTION = 20, 10
FITTED_NOTE = "NIQE is fitted to this dataset's clean images, so its scale is its own and not the paper's."


def niqe_bins(niqe: np.ndarray, most: int, *needs: np.ndarray) -> list[np.ndarray]:
    """The indices in each bin, from low NIQE to high. NaN is in none.

    Bins hold equal counts, except that equal values stay together. There are `most` of them, or as many
    fewer as it takes for each to hold some of each count in `needs`.
    """
    defined = np.flatnonzero(np.isfinite(niqe))
    ordered = np.sort(niqe[defined])
    for count in range(min(most, len(defined)), 0, -1):
        edges = ordered[np.arange(1, count) * len(ordered) // count]
        place = np.searchsorted(edges, niqe[defined], side="right")
        bins = [defined[place == index] for index in np.unique(place)]
        if all(need[members].any() for members in bins for need in needs):
            return bins
    return []


def highest_niqe(niqe: Sequence[float], values: Sequence[float], floor: float) -> float | str | None:
    """A table cell: where the line through the bins first falls under `floor`.

    None if it starts under it, and "≥" the last bin's NIQE if it never does.
    """
    if not len(values) or values[0] < floor:
        return None
    for index, value in enumerate(values):
        if value < floor:
            return float(np.interp(floor, [value, values[index - 1]], [niqe[index], niqe[index - 1]]))
    return f"≥ {niqe[-1]:.3f}"


def niqe_note(niqe: np.ndarray, fitted: bool) -> str:
    """What a reader has to know about these NIQE values."""
    undefined = np.count_nonzero(~np.isfinite(niqe))
    left_out = f"{undefined} of {len(niqe)} images are too small or too flat for NIQE, and are left out."
    return " ".join([FITTED_NOTE] * fitted + [left_out] * bool(undefined))
