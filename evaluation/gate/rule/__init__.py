"""Evidence and the config -> checks, doubts, and the levels that need more images. No file is touched."""

from .allowance import DEVIATIONS, ROUNDING, Check
from .calibration import fit_margins
from .chance import margin_of_error
from .checks import applied_margin, check_curve, check_release, findings_of, improves_overall, verdict_of
from .doubts import find_doubts, recall_bound
from .margins import DEFAULT_MARGINS, Margins
from .rules import Rules, rules_for
from .sampling import LAST_STAGE, choose_images, spent_levels, stage_share
from .schedule import next_stages

__all__ = [
    "DEFAULT_MARGINS",
    "DEVIATIONS",
    "LAST_STAGE",
    "ROUNDING",
    "Check",
    "Margins",
    "Rules",
    "applied_margin",
    "check_curve",
    "check_release",
    "choose_images",
    "find_doubts",
    "findings_of",
    "fit_margins",
    "improves_overall",
    "margin_of_error",
    "next_stages",
    "recall_bound",
    "rules_for",
    "spent_levels",
    "stage_share",
    "verdict_of",
]
