"""`facegate compare`, and gating without labels."""

import pytest

from facegate.evaluation.gate.measure import timing
from facegate.evaluation.gate.run import run_gate

MODELS = """
import time
import numpy as np
from model import find as good

def number(image): return image.shape[1] - 120
def twin(image): return np.reshape(good(image), (-1, 5)) + [0.3, 0, 0.3, 0, 0]
def misses_some(image): return good(image)[number(image) % 3 == 0 :]
def blind(image): return []
def elsewhere(image): return [[0, 70, 6, 79, 1]] * 3
def weak_in_the_dark(image): return good(image) * int(image.mean() > 55)
def slow(image): time.sleep(0.004); return good(image)
def flood(image): return good(image) + [[8 * n, 72, 8 * n + 6, 79, 1] for n in range(4)]
def keen(image): return good(image) + [[0, 70, 6, 79, 0.001]]
"""
UNLABELLED = '[dataset]\nimages = "photos"'


@pytest.fixture
def compare(project, monkeypatch):
    monkeypatch.setattr(timing, "_MOST_SECONDS", 0)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    project.photos(30)
    project.write("zoo.py", MODELS)
    project.config(distortions="brightness = [30, 40]\njpeg = [40, 90]")

    def run(*models, options=("--config=facegate.toml",)):
        return project.cli("compare", *(f"zoo:{model}" for model in models), *options)

    return run


def test_it_needs_no_config_and_writes_no_baseline(project, compare):
    (project.path / "facegate.toml").unlink()
    result = compare(
        "good", "good", options=["--images=photos", "--labels=faces.csv", "--sample=9", "-o", "out"]
    )
    assert result.exit_code == 0
    results = project.results("out")
    assert (results["reference"], results["quick"], len(results["levels"])) == ("zoo:good", True, 150)
    assert [(row["detector"], row["verdict"], row["cause"]) for row in results["releases"]] == [
        ("zoo:good (2)", "pass", None)
    ]
    assert not (project.path / "baselines").exists()


@pytest.mark.parametrize("labels", [["--labels=faces.csv"], []])
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("good", "twin", "pass"),
        ("good", "weak_in_the_dark", "regressed"),
        ("good", "misses_some", "regressed"),
        ("good", "blind", "regressed"),
        ("misses_some", "good", "pass"),
    ],
)
def test_its_verdicts_with_and_without_labels(project, compare, old, new, verdict, labels):
    result = compare(old, new, options=["--config=facegate.toml", "--images=photos", *labels])
    [release] = project.results()["releases"]
    assert (result.exit_code, release["verdict"].replace("improved", "pass")) == (verdict != "pass", verdict)
    assert ("agree" in result.output) == (not labels)


@pytest.mark.parametrize("models", [("good", "elsewhere"), ("blind", "blind"), ("good", "flood")])
def test_models_that_agree_on_little_do_not_pass(project, compare, models):
    assert compare(*models, options=["--config=facegate.toml", "--images=photos"]).exit_code == 1


def test_a_ranking_says_which_differences_are_real(project, compare):
    assert compare("good", "misses_some", "twin", "keen").exit_code == 1
    results = project.results()
    ahead = {place["detector"][4:]: place["ahead_of"] for place in results["ranking"]}
    assert ahead == {name: ["zoo:misses_some"] for name in ("good", "twin", "keen")} | {"misses_some": []}
    assert [release["cause"] for release in results["releases"]] == [None, None, "threshold"]


def test_names_in_the_config_and_their_speeds(project, compare):
    tables = "".join(
        f'[detectors.{name}]\nkind = "python"\ncall = "zoo:{name}"\n' for name in ("good", "slow")
    )
    project.config(detector=tables)
    assert project.cli("compare", "good", "slow", "--full").exit_code == 0
    good, slow = project.results()["timings"]
    assert (good["ratio"], project.results()["inferences"]) == (1, 2 * 3 * 30)
    assert 4 <= slow["median_ms"] <= slow["p95_ms"]
    assert slow["ratio_interval"][0] <= slow["ratio"] <= slow["ratio_interval"][1]


def test_a_requirement_on_speed(project, compare):
    table = '[detectors.candidate]\nkind = "python"\ncall = "zoo:slow"'
    rule = '[[gate.require]]\nmetric = "ms_per_image"\nat_most = {}'
    project.config(rule.format(3), detector=table)
    project.fails("ms per image, and the config requires at most 3", arguments=["--snapshot-update"])
    assert project.baselines() == {}
    project.config(rule.format(60_000), detector=table)
    project.record()
    project.config(rule.format(3), detector=table)
    assert run_gate("facegate.toml").releases[0].verdict == "regressed"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["zoo:good"], "at least two"),
        (["zoo:good", "gone.onnx"], "no file gone.onnx"),
        (["zoo:good", "harr"], "did you mean 'haar'"),
        (["zoo:good", "zoo:gone"], "cannot import 'zoo:gone'"),
        (["zoo:gone", "zoo:good"], "cannot import 'zoo:gone'"),
        (["zoo:good", "faces.csv"], "faces.csv"),
        (["zoo:good", "zoo:twin", "--images=facegate-report"], "facegate-report"),
    ],
)
def test_a_bad_call(project, compare, arguments, cause):
    project.write("facegate-report/empty", "")
    result = project.cli("compare", *arguments)
    assert result.exit_code == 2
    assert cause in result.output


def test_a_dataset_of_only_images_gates_in_the_same_way(project, compare):
    def use(name):
        detector = f'[detectors.candidate]\nkind = "python"\ncall = "zoo:{name}"'
        project.config(
            dataset=UNLABELLED, detector=detector, distortions="brightness = [30]\nocclusion = [40]"
        )

    use("good")
    assert project.cli("check").exit_code == 0
    project.record()
    assert project.results()["levels"][2]["metrics"]["recall"] < 0.9
    use("twin")
    assert project.run("-n2").ret == 0
    assert project.cli("show", "candidate", "occlusion", "40", "1.png").exit_code == 0
    use("misses_some")
    project.fails("faces that either model finds")
    [clean, *_] = project.results()["levels"]
    assert (project.results()["releases"][0]["disputed"], clean["changes"][0]["lost"]) == ([10, 0], 1)
