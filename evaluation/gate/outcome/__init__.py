"""Checks -> frozen results, their causes, and a plan of what to record."""

from .anchoring import anchor_move
from .judge import is_unchanged, judge_curve, judge_level, judge_release, sides_of, worst_result
from .messages import (
    DRIFT,
    WHY,
    Wording,
    bound_sentence,
    change_sentence,
    doubt_sentences,
    explanation_sentences,
    main_findings,
    margin_sentence,
    sure_loss,
)
from .profiling import profile_of, survey_of
from .ranking import rank
from .recording import as_recording, new_baseline, not_recorded, plan_recording
from .requirements import speed_requirements, unmet_speed
from .review import review_page
from .upkeep import dropped_levels, mixed_models, stale_files

__all__ = [
    "DRIFT",
    "WHY",
    "Wording",
    "anchor_move",
    "as_recording",
    "bound_sentence",
    "change_sentence",
    "doubt_sentences",
    "dropped_levels",
    "explanation_sentences",
    "is_unchanged",
    "judge_curve",
    "judge_level",
    "judge_release",
    "main_findings",
    "margin_sentence",
    "mixed_models",
    "new_baseline",
    "not_recorded",
    "plan_recording",
    "profile_of",
    "rank",
    "review_page",
    "sides_of",
    "speed_requirements",
    "stale_files",
    "sure_loss",
    "survey_of",
    "unmet_speed",
    "worst_result",
]
