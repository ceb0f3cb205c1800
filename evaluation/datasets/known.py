"""Public sets that a config can ask for by name."""

from pathlib import Path

from ...detectors import DetectorError
from ...detectors.assets import RESEARCH_ONLY, Asset, fetch
from ..errors import FacegateError

_WIDER_REVISION = "833d07e7bf3860f294242312fe95eed0561eeb17"
_WIDER_URL = f"https://huggingface.co/datasets/CUHK-CSE/wider_face/resolve/{_WIDER_REVISION}/data"
_WIDER_ARCHIVES = {
    "WIDER_val": "f9efbd09f28c5d2d884be8c0eaef3967158c866a593fc36ab0413e4b2a58a17a",
    "WIDER_train": "e23b76129c825cafae8be944f65310b2e1ba1c76885afe732f179c41e5ed6d59",
    "wider_face_split": "c7561e4f5e7a118c249e0a5c5c902b0de90bbf120d7da9fa28d99041f68a8a5c",
}


def fetch_known(name: str) -> dict[str, str | Path]:
    """The `format`, `labels` and `images` that the name stands for, downloaded if need be."""
    split = name.removeprefix("wider-")
    return {
        "format": "wider",
        "labels": _fetch_wider("wider_face_split") / f"wider_face_{split}_bbx_gt.txt",
        "images": _fetch_wider(f"WIDER_{split}") / "images",
    }


def _fetch_wider(folder: str) -> Path:
    terms = f"WIDER FACE (Yang, Luo, Loy and Tang, 2016) is {RESEARCH_ONLY}"
    try:
        return fetch(
            Asset(f"wider/{folder}", f"{_WIDER_URL}/{folder}.zip", _WIDER_ARCHIVES[folder], folder, terms)
        )
    except DetectorError as error:
        raise FacegateError(str(error)) from error
