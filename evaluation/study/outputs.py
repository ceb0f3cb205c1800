"""Scores at each level -> the study's part of a report."""

from collections.abc import Mapping

from ..chart import Figure, Table
from .figures import study_figures
from .findings import Findings
from .plan import Level
from .scores import LevelScores
from .tables import study_tables


def study_outputs(levels: Mapping[Level, LevelScores]) -> tuple[list[Figure], list[Table]]:
    """The figures and tables that these levels allow. All must come from one `Study`."""
    findings = Findings(levels)
    return study_figures(findings), study_tables(findings)
