"""Checking `limits` and `require`. A rule that applies to nothing would pass without having been checked."""

from ..addons import ADDONS, addon_settings_class
from ..errors import nearest
from .cases import Curve
from .gate import FRACTION_ADVICE, Limit, Requirement
from .metrics import DETECTOR_METRICS, RECALL_GAP, SPEED, metric_named
from .validation import Keys, TomlText
from .values import Config


def check_rules(text: TomlText, config: Config) -> None:
    for index, limit in enumerate(config.gate.limits):
        keys = ("gate", "limits", index)
        _check_scope(text, keys, limit, config)
        is_count = limit.metric is not None and metric_named(limit.metric).is_count
        if isinstance(limit.tolerance, float) and limit.tolerance >= 1 and not is_count:
            raise text.error((*keys, "tolerance"), f"{limit.tolerance:g} is not valid: {FRACTION_ADVICE}")
    for index, requirement in enumerate(config.gate.require):
        keys = ("gate", "require", index)
        _check_scope(text, keys, requirement, config)
        _check_requirement(text, keys, requirement)


def _check_requirement(text: TomlText, keys: Keys, rule: Requirement) -> None:
    if rule.at_least is None and rule.at_most is None:
        raise text.error(keys, "it needs at_least or at_most")
    if rule.confidence and rule.measured not in DETECTOR_METRICS:
        raise text.error((*keys, "confidence"), f"{rule.metric} has no bound; leave this key out")
    if rule.metric != RECALL_GAP:
        if rule.attribute is not None:
            raise text.error(
                (*keys, "attribute"), f'it goes with metric = "{RECALL_GAP}"; did you mean group?'
            )
    elif not rule.attribute:
        raise text.error(keys, f'{RECALL_GAP} needs an attribute, such as attribute = "face height"')
    elif rule.at_least is not None:
        raise text.error((*keys, "at_least"), f"{RECALL_GAP} takes only at_most")
    elif not 0 <= (rule.at_most or 0) < 1:
        raise text.error((*keys, "at_most"), "it must be from 0 to below 1, such as 0.1 for ten points")


def _check_scope(text: TomlText, keys: Keys, rule: Limit | Requirement, config: Config) -> None:
    if rule.group and rule.metric not in (None, "recall"):
        raise text.error((*keys, "metric"), 'a group of faces has only the metric "recall"')
    is_speed = isinstance(rule, Requirement) and rule.metric == SPEED
    if is_speed and rule.distortion not in (None, "clean"):
        raise text.error((*keys, "distortion"), f"{SPEED} is measured on clean images only")
    metric = rule.measured if isinstance(rule, Requirement) else rule.metric
    curves = _curves_with_metric(text, keys, "recall" if rule.group or is_speed else metric, config)
    for key in "detector", "distortion":
        known = dict.fromkeys(getattr(curve, key) for curve in curves)
        name = getattr(rule, key)
        if name is not None and name not in known:
            raise text.error((*keys, key), f"{name!r} is not in this suite; {nearest(name, known)}")
        curves = [curve for curve in curves if name in (None, getattr(curve, key))]
    if rule.level is None:
        return
    if rule.distortion is None:
        raise text.error((*keys, "level"), "a level needs a distortion")
    levels = config.matrix[curves[0]]
    if missing := [level for level in rule.level if level not in levels]:
        closest = min(levels, key=lambda level: abs(level - missing[0]))
        cause = f"{rule.distortion} is not run at {missing[0]:g}; did you mean {closest}?"
        raise text.error((*keys, "level"), cause)


def _curves_with_metric(text: TomlText, keys: Keys, metric: str | None, config: Config) -> list[Curve]:
    if curves := [curve for curve in config.matrix if metric in (None, *config.metrics(curve))]:
        return curves
    tables = {addon_settings_class(name).metric: name for name in ADDONS}
    if metric in (SPEED, RECALL_GAP):
        raise text.error((*keys, "metric"), f"{metric} has no baseline; bound it under [[gate.require]]")
    if metric in DETECTOR_METRICS:
        cause = f'{metric!r} is gated only with match = "{DETECTOR_METRICS[metric].match}"'
        raise text.error((*keys, "metric"), cause)
    if metric in tables:
        raise text.error((*keys, "metric"), f"{metric!r} needs a [{tables[metric]}] table")
    cause = f"{metric!r} is not known; {nearest(metric, [*DETECTOR_METRICS, SPEED, RECALL_GAP, *tables])}"
    raise text.error((*keys, "metric"), cause)
