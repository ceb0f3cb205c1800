"""`facegate calibrate`."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from ..config import Config
from ..errors import FacegateError, nearest
from ..gate.evidence import Side
from ..gate.execution.shards import ShardEvidence
from ..gate.execution.stored_margins import EVERY_DETECTOR, margins_path, read_margins, write_margins
from ..gate.options import Options
from ..gate.rule import fit_margins, rules_for
from ..gate.rule.margins import share_gained
from ..gate.run import run
from ..inference import DistortedImages
from ..runners.interpreter import project_interpreter
from ..threads import cores
from .models import detectors_of
from .options import cache_option, config_option, open_config, workers_option

_MODELS_OF_THE_DEFAULTS = 2
"""The default margins weigh as much as so many further models, since three say little of a variance."""
_LARGEST_DIFFERENCE = 0.2
_LEAST_GAINED = 0.01


@click.command("calibrate")
@click.argument("models", nargs=-1, required=True, metavar="MODEL MODEL MODEL...")
@click.option("--detector", help="The config's detector that they are retrains of. By default, every one.")
@config_option
@cache_option
@workers_option
def command(
    models: tuple[str, ...], detector: str | None, config_path: Path | None, cache: bool, workers: int | None
) -> None:
    """Learn from equally good retrains how much they differ, and store that as the gate's margins.

    A model is an ONNX file, a module:name, a built-in kind, or a detector's name in the config.
    """
    if len(models) < 3:
        raise click.UsageError("give at least three models that differ only in their training's seed")
    config = open_config(config_path)
    if detector and detector not in config.detectors:
        raise FacegateError(
            f"{config.path} has no detector {detector!r}; {nearest(detector, config.detectors)}"
        )
    read_margins(config)  # a file that is in the way is refused before the long part
    detectors = detectors_of(models, config.detectors, project_interpreter(Path.cwd()), device={})
    retrains = replace(config, detectors=detectors, addons={})
    pairs = list(_pairs(retrains, Options(cache=cache, shard=(1, 1)), workers or cores()))
    freedom = len(models) - 1
    rules = rules_for(retrains, retrains.curves(next(iter(detectors)))[0])
    margins = fit_margins(rules, pairs, trust=freedom / (freedom + _MODELS_OF_THE_DEFAULTS))
    write_margins(config, detector or EVERY_DETECTOR, margins)

    click.echo("How much two retrains differ, as a standard deviation in percent of the clean recall:")
    click.echo(f"  {'at every level':<20}{margins.common:6.1%}  (default {rules.margins.common:.1%})")
    for name in sorted(pairs[0].curves.keys() - {"clean"}):
        own, default = margins.spread_under(name).curve, rules.margins.spread_under(name).curve
        click.echo(f"  {name:<20}{own:6.1%}  (default {default:.1%})")
    click.echo(f"Wrote {os.path.relpath(margins_path(config))}. Commit it with the baselines.")


def _pairs(config: Config, options: Options, workers: int) -> Iterator[Side]:
    """Each model against each later one. The results of a shard hold the evidence itself."""
    names = list(config.detectors)
    for place, reference in enumerate(names[:-1]):
        detectors = {name: config.detectors[name] for name in names[place:]}
        images = DistortedImages(replace(config, detectors=detectors, reference=reference))
        results = run(images, options, workers, sys.stderr)
        for level in results.levels:
            if level.verdict == "error":
                raise FacegateError(level.message)
        for name, stored in results.evidence.items():
            evidence = ShardEvidence.model_validate(stored)
            side = Side(dict(evidence.levels), evidence.groups)
            _check_equal(reference, name, side)
            yield side


def _check_equal(old: str, new: str, side: Side) -> None:
    """Margins from a worse model would let every such model pass."""
    cases = list(side.evidence)
    change = side.difference(cases, "recall")
    if not change or abs(change.drop) > _LARGEST_DIFFERENCE * max(change.before, change.now):
        raise FacegateError(f"{old} and {new} are not equally good: their recalls are over a fifth apart")
    if min(share_gained(side, cases), share_gained(side, cases, reverse=True)) < _LEAST_GAINED:
        raise FacegateError(f"{old} and {new} are not two trainings: one of them finds no new faces")
