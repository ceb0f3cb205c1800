"""The QualHOG vs HOG tables."""

from collections.abc import Sequence

from scipy.special import stdtrit

from ..chart import Table
from ..metrics.ranking import standard_error
from .bins import FITTED_NOTE, highest_niqe
from .findings import Findings
from .plan import CLEAN, DESCRIPTORS, GENERAL, LABELS, SPECIFIC, Level

FLOOR_SHARE = 0.75
_COMPARISON = ["HOG", "QualHOG", "Difference", "±"]
_INTERVAL = "A difference is QualHOG − HOG, and ± is half its 95% interval, paired over images."


def study_tables(findings: Findings) -> list[Table]:
    """Those that have a row to show. The first is the summary."""
    tables = (make(findings) for make in (_summary, _best_specific, _niqe_limits, _by_level, _by_model))
    return [table for table in tables if table.rows]


def study_conclusion(findings: Findings) -> str:
    """Which descriptor wins on the distorted images, in a sentence."""
    levels, parts = findings.levels(None), []
    for name in _pairs(findings, GENERAL) if levels else []:
        hog, qualhog, difference, margin = _compare(findings, name, name, levels)
        if abs(difference) <= margin:
            outcome = f"QualHOG-{name} and HOG-{name} cannot be told apart"
        elif difference > 0:
            outcome = f"QualHOG-{name} beats HOG-{name}"
        else:
            outcome = f"QualHOG-{name} loses to HOG-{name}"
        parts.append(f"{outcome} (AUPR {qualhog:.3f} against {hog:.3f})")
    return f"In the study, on distorted images, {', and '.join(parts)}." if parts else ""


def _summary(findings: Findings) -> Table:
    sets = {"clean": [CLEAN]} if CLEAN in findings.scores else {}
    for label, distortion in _groups(findings).items():
        levels = findings.levels(distortion)
        sets[f"{label} (mean of {len(levels)})"] = levels
    rows = [
        [label, name, *_compare(findings, name, name, levels)]
        for name in _pairs(findings, GENERAL)
        for label, levels in sets.items()
    ]
    note = _INTERVAL
    if not any(_pairs(findings, names) for names in SPECIFIC.values()):
        note += " Distortion-specific models come from `facegate train`; none is among these."
    return Table("aupr-summary", "QualHOG vs HOG: AUPR", ["Test set", "Trained on", *_COMPARISON], rows, note)


def _best_specific(findings: Findings) -> Table:
    rows = []
    for name in findings.distortions:
        hog, qualhog = (findings.best_specific(descriptor, name) for descriptor in DESCRIPTORS)
        if hog and qualhog:
            sets = hog.partition("-")[2], qualhog.partition("-")[2]
            rows.append([LABELS[name], hog, qualhog, *_compare(findings, *sets, findings.levels(name))])
    return Table(
        "aupr-best-specific",
        "QualHOG vs HOG: the best distortion-specific models",
        ["Test set", "Best HOG", "Best QualHOG", *_COMPARISON],
        rows,
        "Mean AUPR over the levels. As in the paper, the best is picked on the test set, which flatters it.",
    )


def _niqe_limits(findings: Findings) -> Table:
    """The floor is the same for all models, and low enough for each to start above it."""
    models = [f"{descriptor}-{name}" for name in _pairs(findings, GENERAL) for descriptor in DESCRIPTORS]
    rows = []
    for label, distortion in _groups(findings).items():
        curves = [findings.curve(model, distortion) for model in models]
        if any(curve.niqe for curve in curves):
            floor = round(FLOOR_SHARE * min(curve.aupr[0] for curve in curves if curve.aupr), 2)
            rows.append(
                [label, f"{floor:.2f}", *(highest_niqe(curve.niqe, curve.aupr, floor) for curve in curves)]
            )
    note = (
        f"A higher NIQE is a worse image, so more is better here. The floor is {FLOOR_SHARE:.0%} of the "
        "weakest model's AUPR on the best images, and ≥ means that a model never falls under it."
    )
    return Table(
        "aupr-niqe-limits",
        "QualHOG vs HOG: up to which NIQE the AUPR stays over a floor",
        ["Test set", "Floor", *models],
        rows,
        f"{note} {findings.note(None) if rows else ''}".strip(),
    )


def _by_level(findings: Findings) -> Table:
    names = _pairs(findings, GENERAL)
    columns = ["Distortion", "Level", "NIQE"]
    for name in names:
        columns += [f"HOG-{name}", f"QualHOG-{name}", f"Difference, {name}", f"±, {name}"]
    rows = [
        [
            LABELS.get(level[0], level[0]),
            f"{level[1]:g}",
            findings.scores[level].mean_niqe(),
            *(cell for name in names for cell in _compare(findings, name, name, [level])),
        ]
        for level in (CLEAN, *findings.levels(None))
        if names and level in findings.scores
    ]
    fitted = any(scores.niqe_is_fitted for scores in findings.scores.values())
    note = f"{_INTERVAL} {FITTED_NOTE}" if fitted else _INTERVAL
    return Table("aupr-by-level", "QualHOG vs HOG: AUPR at each level", columns, rows, note)


def _by_model(findings: Findings) -> Table:
    rows = [
        [name, *_compare(findings, name, name, findings.levels(distortion))]
        for distortion in findings.distortions
        for name in _pairs(findings, SPECIFIC[distortion])
    ]
    title = "QualHOG vs HOG: mean AUPR of each distortion-specific model on its distortion"
    return Table("aupr-by-model", title, ["Trained on", *_COMPARISON], rows, _INTERVAL)


def _groups(findings: Findings) -> dict[str, str | None]:
    groups: dict[str, str | None] = {LABELS[name]: name for name in findings.distortions}
    return groups | {"all distorted": None} if len(groups) > 1 else groups


def _pairs(findings: Findings, names: Sequence[str]) -> list[str]:
    """The training sets that have a model of each descriptor."""
    return [name for name in names if {f"{each}-{name}" for each in DESCRIPTORS} <= findings.models]


def _compare(findings: Findings, hog_set: str, qualhog_set: str, levels: list[Level]) -> list[float]:
    hog, hog_influence = findings.aupr(f"HOG-{hog_set}", levels)
    qualhog, influence = findings.aupr(f"QualHOG-{qualhog_set}", levels)
    error = standard_error(influence - hog_influence)
    return [hog, qualhog, qualhog - hog, float(stdtrit(max(len(influence) - 1, 1), 0.975) * error)]
