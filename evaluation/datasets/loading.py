"""Config -> dataset. Each selected image is read and hashed once, and none is decoded."""

from functools import partial

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from . import demo
from .catalogue import read_catalogue
from .images import Frame
from .known import fetch_known
from .names import as_frame
from .oddities import Oddities
from .pictures import Picture, as_shown
from .placement import place, refuse_misfit
from .point_placement import count_points, faces_with_points, refuse_stray_points
from .sample import Dataset, Sample
from .selection import apply_only, apply_sample
from .unlabelled import load_unlabelled


def load_dataset(config: DatasetConfig) -> Dataset:
    """The selected images with their labels. Anything that could misplace a box is an error."""
    if config.name is not None:
        config = config.model_copy(update=fetch_known(config.name))
    if config.labels is None and config.images is not None:
        return load_unlabelled(config.images, config)
    oddities = Oddities()
    catalogue = read_catalogue(config, oddities, with_images=config.format != "demo")
    names = apply_sample(apply_only(catalogue.images, config), config)
    points_per_face = count_points(catalogue.images[name].entry for name in names)
    samples = []
    for name in names:
        if config.format == "demo":
            picture = Picture(Frame(demo.SIZE), demo.digest(name), partial(demo.compose, name))
        else:
            picture = catalogue.picture(name)
        width, height, faces, ignored, attributes, points = place(
            name, catalogue.images[name].entry, picture.frame, config, oddities, points_per_face
        )
        picture = as_shown(name, picture, config.max_side, oddities)
        clip = frame.video if (frame := as_frame(name)) else ""
        samples.append(
            Sample(
                name, width, height, picture.digest, faces, ignored, picture.load, attributes, clip, points
            )
        )
    if not any(len(sample.faces) for sample in samples):
        message = f"the dataset has no labelled face in any of its images ({len(samples)})"
        if ignored := sum(len(sample.ignored) for sample in samples):
            message += f"; all {ignored} boxes are ignore regions or under min_face"
        raise FacegateError(message)
    refuse_misfit(sum(len(sample.faces) for sample in samples), config, oddities)
    refuse_stray_points(sum(faces_with_points(sample.points) for sample in samples), config, oddities)
    return Dataset(tuple(samples), oddities.sentences())
