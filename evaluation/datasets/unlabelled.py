"""A folder of images and videos, with no labels -> a dataset."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from . import video
from .folder import ImageFolder
from .names import FrameName, clean_name
from .oddities import Oddities
from .pictures import Picture, as_shown, picture_of_clip, picture_of_file
from .sample import Dataset, Sample
from .selection import apply_only, apply_sample
from .text import names_below


class _Candidate(NamedTuple):
    read: Callable[[], Picture]
    clip: str = ""


def load_unlabelled(root: Path, config: DatasetConfig) -> Dataset:
    """`only` names files, and `sample` counts each frame of a video as an image."""
    oddities = Oddities()
    found = ImageFolder(root).all_images(oddities) + names_below(root, video.SUFFIXES)
    if not found:
        raise FacegateError(" ".join([f"{root} holds no image or video.", *oddities.sentences()]))
    files = {clean_name(file): root.absolute() / file for file in found}
    candidates = {}
    for name in apply_only(files, config):
        if name.lower().endswith(video.SUFFIXES):
            clip = video.read_clip(files[name])
            for number in clip.spaced_frames(config.frames_per_clip):
                read = partial(picture_of_clip, clip, number)
                candidates[str(FrameName(name, number))] = _Candidate(read, name)
        else:
            candidates[name] = _Candidate(partial(picture_of_file, files[name]))
    samples = []
    for name in apply_sample(candidates, config):
        picture = as_shown(name, candidates[name].read(), config.max_side, oddities)
        width, height = picture.frame.upright
        samples.append(
            Sample(
                name=name,
                width=width,
                height=height,
                digest=picture.digest,
                faces=np.zeros((0, 4)),
                ignored=np.zeros((0, 4)),
                load=picture.load,
                clip=candidates[name].clip,
            )
        )
    return Dataset(tuple(samples), oddities.sentences(), labelled=False)
