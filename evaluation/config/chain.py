"""A chain of distortions, named by `chain` in the config."""

from dataclasses import replace
from typing import Any

from ...detectors.base import Settings
from ...distortions import CLEAN, DISTORTIONS, Chain, Step, make_chain
from ..errors import nearest
from .levels import read_level, read_levels
from .validation import Keys, TomlText


class _ChainTable(Settings):
    chain: dict[str, Any]


def read_chain(text: TomlText, name: str, table: dict[str, Any]) -> Chain:
    keys = ("distortions", name)
    if name in DISTORTIONS:
        raise text.error(keys, f"{name} is a built-in distortion; a chain needs a name of its own")
    written = text.validate(_ChainTable, table, keys).chain
    steps = [_read_step(text, (*keys, "chain"), step, value) for step, value in written.items()]
    varied = [step.distortion.name for step in steps if step.level is None]
    if not varied:
        cause = "one step needs a list of levels, as in { distance = 70, h264 = [20, 50] }"
        raise text.error((*keys, "chain"), cause)
    if len(varied) > 1:
        cause = f"only one step may have a list of levels, and {varied[0]} has one; give this step a number"
        raise text.error((*keys, "chain", varied[1]), cause)
    return make_chain(name, *steps)


def _read_step(text: TomlText, chain_keys: Keys, name: str, value: Any) -> Step:
    keys = (*chain_keys, name)
    known = [step for step in DISTORTIONS if step != CLEAN.name]
    if name not in known:
        raise text.error(keys, f"unknown step; steps are built-in distortions; {nearest(name, known)}")
    distortion = DISTORTIONS[name]
    if isinstance(value, list) or value == "default":
        return Step(replace(distortion, levels=read_levels(text, keys, value, distortion)))
    return Step(distortion, read_level(text, keys, value, distortion))
