"""facegate train"""

import os
from pathlib import Path

import click

from ..config import CONFIG_NAME, load_config
from ..datasets import load_dataset
from ..report import write_outputs
from ..report.text import terminal_table
from ..study import StudyConfig
from ..study.settings import study_settings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("train")
@click.option("--config", type=_FILE, default=CONFIG_NAME, show_default=True, help="Its [dataset] trains.")
@click.option("--test", type=_FILE, help="A config whose [dataset] the models are then tested on.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="facegate-models",
    show_default=True,
    help="The folder for the models, and for the tables and figures of --test.",
)
@click.option("--seed", type=int, help="By default, the config's [gate] seed.")
@click.option("--jobs", type=click.IntRange(1), help="Threads. By default one per core, up to 4.")
def command(config: Path, test: Path | None, output: Path, seed: int | None, jobs: int | None) -> None:
    """Train the study's 64 SVMs. After an interruption, the same command goes on where it stopped."""
    # `facegate --help` imports this module too, and should not wait for SciPy and matplotlib.
    from ..study import Study, study_outputs
    from ..study.overlap import refuse_shared_images
    from ..study.training import evaluate, scores_folder, train

    jobs = jobs or min(os.cpu_count() or 1, 4)
    training = load_config(config)
    dataset, settings = load_dataset(training.dataset), study_settings(training) or StudyConfig()

    def run_training() -> None:
        chosen = training.gate.seed if seed is None else seed
        train(dataset, output, min_face=settings.min_face, seed=chosen, jobs=jobs)
        click.echo(f"The models are in {output}")

    if test is None:
        return run_training()

    testing = load_config(test)
    test_set = load_dataset(testing.dataset)
    test_settings = (study_settings(testing) or settings).model_copy(update={"models": output})
    study = Study(test_settings, test_set, testing.gate.seed)
    refuse_shared_images(dataset, test_set)
    study.check()
    run_training()
    levels = evaluate(study, scores_folder(test_settings, test_set, testing.gate.seed), jobs)
    figures, tables, conclusion = study_outputs(levels)
    write_outputs(figures, tables, output / "report")
    for table in tables:
        click.echo("\n".join(terminal_table(table)))
    click.echo(conclusion)
    click.echo(f"The tables and figures are in {output / 'report'}")
