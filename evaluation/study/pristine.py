"""Where NIQE's model of pristine images comes from."""

from pathlib import Path
from typing import Literal

import numpy as np

from ...detectors.assets import Asset, fetch
from ...detectors.features.niqe import BLOCK, NiqeModel
from ...detectors.features.nss import LENGTH
from ..datasets.sample import Dataset
from ..errors import FacegateError

LIVE = Asset(
    "niqe/modelparameters.mat",
    "https://raw.githubusercontent.com/utlive/niqe/d80aead297ff48b0254c39806f3a277b3ecbfc8d/modelparameters.mat",
    "fa2aa4d12dd9595c3fb6bf8b4e1a15c79d5d1469238d0901c88dead195be578d",
    terms="keep its authors' copyright notice, and cite Mittal, Soundararajan and Bovik (2013)",
)
UNDEFINED = f"NIQE needs a block of {BLOCK}×{BLOCK} px that is not flat"


def pristine_model(source: Literal["live", "fit"] | Path, dataset: Dataset) -> NiqeModel:
    if source != "fit":
        return read_model(fetch(LIVE) if source == "live" else source)
    if model := NiqeModel.fit(sample.load() for sample in dataset.samples):
        return model
    raise FacegateError(
        f'[study] niqe = "fit" needs two different blocks of {BLOCK}×{BLOCK} px that are not flat, and the '
        'dataset has none or one; add larger images, or use "live"'
    )


def read_model(path: Path) -> NiqeModel:
    """From a MATLAB file as the authors' code writes it, or an .npz with the same two arrays."""
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            arrays = np.lib.npyio.NpzFile(file) if path.suffix == ".npz" else loadmat(file)
            mean = np.array(arrays["mu_prisparam"], float).reshape(LENGTH)
            covariance = np.array(arrays["cov_prisparam"], float).reshape(LENGTH, LENGTH)
        if not (np.isfinite(mean).all() and np.isfinite(covariance).all() and covariance.trace() > 0):
            raise ValueError("they are not finite, or there is no variance")
    except Exception as error:  # SciPy's reader raises all kinds on a damaged file
        raise FacegateError(
            f"cannot read the NIQE model {path}, which should hold mu_prisparam ({LENGTH}) and "
            f"cov_prisparam ({LENGTH}×{LENGTH}): {error}"
        ) from error
    return NiqeModel(mean, covariance)
