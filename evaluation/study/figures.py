"""The paper's eleven figures, under its numbers."""

from collections.abc import Iterator

from ...distortions import DISTORTIONS
from ..chart import Figure, Panel, Series
from .findings import Findings
from .plan import DESCRIPTORS, GENERAL, LABELS

_NIQE = "NIQE (lower is better)"


def study_figures(findings: Findings) -> list[Figure]:
    """Those that have a point to show."""
    figures = [*_per_distortion(findings), *_overall(findings)] if findings.distortions else []
    return sorted((figure for figure in figures if figure.panels[0].series), key=lambda figure: figure.name)


def _per_distortion(findings: Findings) -> Iterator[Figure]:
    for offset, (name, label) in enumerate(LABELS.items()):
        if not (levels := sorted(findings.levels(name))):
            continue
        unit, note = DISTORTIONS[name].unit, findings.note(name)
        best = [findings.best_specific(descriptor, name) for descriptor in DESCRIPTORS]
        models = [*_general(findings), *filter(None, best)]

        niqe = {
            level[1]: mean for level in levels if (mean := findings.scores[level].mean_niqe()) is not None
        }
        panel = _panel(unit, _NIQE, [Series(label, list(niqe), list(niqe.values()))], y_range=None)
        yield _figure(1 + offset, f"NIQE against {label} level", panel, note)

        panel = _panel(_NIQE, "AUPR", [_against_niqe(findings, model, name, model) for model in models])
        yield _figure(6 + offset, f"AUPR against NIQE under {label}", panel, note)

        x = [level for _, level in levels]
        series = [
            Series(model, x, [findings.aupr(model, [level])[0] for level in levels]) for model in models
        ]
        yield _figure(9 + offset, f"AUPR against {label} level", _panel(unit, "AUPR", series), "")


def _overall(findings: Findings) -> Iterator[Figure]:
    note = findings.note(None)
    if "HOG-Prist" in findings.models:
        series = [_against_niqe(findings, "HOG-Prist", name, LABELS[name]) for name in findings.distortions]
        yield _figure(4, "AUPR of HOG-Prist against NIQE", _panel(_NIQE, "AUPR", series), note)
    series = [_against_niqe(findings, model, None, model) for model in _general(findings)]
    note = f"Error bars are the standard deviation over five folds of images. {note}".strip()
    yield _figure(5, "AUPR against NIQE under all distortions", _panel(_NIQE, "AUPR", series), note)


def _general(findings: Findings) -> list[str]:
    names = (f"{descriptor}-{name}" for name in GENERAL for descriptor in DESCRIPTORS)
    return [name for name in names if name in findings.models]


def _against_niqe(findings: Findings, model: str, distortion: str | None, label: str) -> Series:
    curve = findings.curve(model, distortion)
    return Series(label, curve.niqe, curve.aupr, () if distortion else curve.spread)


def _panel(
    x_label: str, y_label: str, series: list[Series], y_range: tuple[float, float] | None = (0, 1)
) -> Panel:
    series = [line for line in series if line.x]
    logarithmic = all(min(line.x) > 0 for line in series)
    return Panel(x_label, y_label, series, logarithmic, y_range, any(line.spread for line in series))


def _figure(number: int, title: str, panel: Panel, note: str) -> Figure:
    return Figure(f"study-{number:02}-{title.lower().replace(' ', '-')}", title, [panel], note)
