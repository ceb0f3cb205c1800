"""facegate niqe"""

from pathlib import Path

import click

from ...detectors.assets import fetch
from ..datasets.images import read_image
from ..errors import FacegateError
from ..study.pristine import LIVE, UNDEFINED, read_model
from .status import Status, exit_with


@click.command("niqe")
@click.option(
    "--model",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A pristine model, .mat or .npz. By default the authors', downloaded once.",
)
@click.argument("images", nargs=-1, required=True, type=click.Path())
def command(model: Path | None, images: tuple[str, ...]) -> None:
    """Print each image's path, a tab and its NIQE. Lower is better."""
    pristine = read_model(model or fetch(LIVE))
    failed = False
    for path in images:
        try:
            if (score := pristine.score(read_image(Path(path)))) is None:
                raise FacegateError(f"{path} has no score: {UNDEFINED}")
        except FacegateError as error:
            click.ClickException(str(error)).show()
            failed = True
        else:
            click.echo(f"{path}\t{score:.4f}")
    if failed:
        exit_with(Status.FAILED)
