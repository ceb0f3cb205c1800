"""[study] adds AUPR tests with baselines, and its tables and figures to the report."""

import shutil
from dataclasses import replace

from facegate.detectors.models import SHIPPED
from facegate.detectors.models.classifier import Classifier

DEMO = '[dataset]\nformat = "demo"'
HOG = '[detectors.hog]\nkind = "hog"'


def test_aupr_is_gated_like_the_rest(project):
    shutil.copytree(SHIPPED, "models")
    project.config(
        '[study]\nniqe = "fit"\nmodels = "models"',
        dataset=DEMO,
        detector=HOG,
        distortions="gaussian_blur = [1, 7.4]",
    )
    project.record("-n2").assert_outcomes(passed=5 * 5 + 1)
    first = project.baselines()
    assert "_study/QualHOG-All/gaussian_blur.json" in first

    result = project.pytester.runpytest_subprocess("--snapshot-update", "--facegate-no-cache")
    result.stdout.fnmatch_lines(["*QualHOG*HOG*"])
    assert project.baselines() == first
    rows = project.results()["aupr"]
    assert len(rows) == 4 * 3
    assert all(0 < row["aupr"] <= 1 and row["model"] for row in rows)
    assert (project.path / "facegate-report/plots/recall-against-niqe.svg").exists()
    assert "QualHOG" in (project.path / "facegate-report/summary.md").read_text()

    file = project.path / "models/HOG-All.npz"
    model = Classifier.read(file)
    file.write_bytes(replace(model, weights=-model.weights).to_bytes())
    project.fails("The AUPR of HOG-All regressed", arguments=["-n2"])
    assert {row["model"] for row in project.results()["aupr"] if row["verdict"] == "regressed"} == {"HOG-All"}
