"""WIDER's protocol against the figures published with two sets of RetinaFace predictions."""

import json
import tarfile

import pytest
from click.testing import CliRunner

from facegate.evaluation.cli import main

PUBLISHED = {
    "python_detect": {"easy": 0.8328, "medium": 0.7702, "hard": 0.3952},
    "cpp_detect": {"easy": 0.8304, "medium": 0.7684, "hard": 0.3943},
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_figures_within_a_tenth_of_a_point(reference, tmp_path, name):
    folder = reference / "wider-val"
    with tarfile.open(folder / "retinaface-mnet25-predictions.tar.gz") as archive:
        archive.extractall(tmp_path, [member for member in archive if name in member.name], filter="data")
    options = {
        "format": "wider",
        "labels": folder / "wider_face_val_bbx_gt.txt",
        "predictions": tmp_path / name,
        "wider-masks": folder,
    }
    result = CliRunner().invoke(
        main, ["score", "--json", *(f"--{key}={value}" for key, value in options.items())]
    )
    assert result.exit_code == 0, result.output
    assert json.loads(result.output) == pytest.approx(PUBLISHED[name], abs=0.001)
