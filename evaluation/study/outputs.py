"""Scores at each level -> the study's part of a report."""

from collections.abc import Mapping
from typing import NamedTuple

from ..chart import Figure, Table
from .figures import study_figures
from .findings import Findings
from .plan import Level
from .scores import LevelScores
from .tables import study_conclusion, study_tables


class StudyOutputs(NamedTuple):
    figures: list[Figure]
    tables: list[Table]
    conclusion: str


def study_outputs(levels: Mapping[Level, LevelScores]) -> StudyOutputs:
    """What these levels allow. All must come from one `Study`."""
    findings = Findings(levels)
    return StudyOutputs(study_figures(findings), study_tables(findings), study_conclusion(findings))
