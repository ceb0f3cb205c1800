"""Watched losses, calibrated margins, and what must not hide a loss."""

import json
import shutil

import pytest

from facegate.evaluation.gate.run import run_gate

NUMBER = "(image.shape[1] - 120)"
UNLABELLED = '[dataset]\nimages = "photos"\n'
RETRAINS = """
import model, numpy as np

def retrain(seed, share):
    def detect(image):
        ranks = np.random.default_rng(seed).permutation(180).reshape(60, 3)[image.shape[1] - 120]
        return [box for box, rank in zip(sorted(model.find(image)), ranks) if rank < share * 180]
    return detect

a, b, c, worse = retrain(1, 0.9), retrain(2, 0.8), retrain(3, 0.85), retrain(4, 0.5)
"""


def gate(**options):
    return run_gate("facegate.toml", workers=1, **options)


def test_a_watched_loss_is_shown_and_does_not_fail(recorded):
    recorded.config('[gate]\ntolerance = "watch"')
    recorded.model("boxes = boxes[1:]")
    result = recorded.cli("run")
    assert (result.exit_code, "watched" in result.output) == (0, True)
    assert recorded.results()["levels"][0]["watched"][0]["metric"] == "recall"
    recorded.model("1 / 0")
    assert not gate()


def test_two_settings_gate_recall_alone(recorded):
    recorded.config('[gate]\ntolerance = "watch"\nlimits = [{ metric = "recall", tolerance = "auto" }]')
    recorded.model("boxes += [[0, 0, 2, 2, 0.01]] * 5")
    assert gate()
    recorded.model("boxes = boxes[1:]")
    assert not gate()


def test_a_limit_takes_several_levels(project):
    project.photos(12)
    limit = '[[gate.limits]]\ndistortion = "resolution"\nlevel = {}\ntolerance = "watch"'
    project.config(distortions="resolution = [50, 60, 90]")
    assert gate(update=True)
    project.model("boxes = boxes * (image.shape[0] > 50)")
    for levels, passes in ("[50, 60]", True), ("[50, 90]", False):
        project.config(limit.format(levels), distortions="resolution = [50, 60, 90]")
        assert gate().passed == passes


@pytest.mark.parametrize("hidden_by", ["deleted rows", "files saved again", "deleted labels"])
def test_a_change_to_the_dataset_cannot_hide_a_loss(project, hidden_by):
    project.photos(40)
    assert gate(update=True)
    header, *rows = (project.path / "faces.csv").read_text().splitlines()
    change = f"if {NUMBER} < 8: return []"
    if hidden_by == "deleted rows":
        project.write("faces.csv", "\n".join([header, *rows[24:]]))
    elif hidden_by == "files saved again":
        for number in range(8):
            with open(f"photos/{number}.png", "ab") as photo:
                photo.write(b"\0")
    else:
        project.write("faces.csv", "\n".join([header, *(row for row in rows if "indoors" in row)]))
        change = "boxes = sorted(boxes)[1:]"
    assert gate()
    project.model(change)
    assert "the model and the dataset both changed" in repr(gate())
    assert not gate(update=True)
    assert gate(update=True, accept="those images are gone for good")


@pytest.mark.parametrize(
    "change",
    [
        f"boxes[0] = boxes[0] if {NUMBER} % 4 == 0 else [0, 72, 8, 80, boxes[0][4]]",
        "boxes = [[a + (c - a) / 3, b, c + (c - a) / 3, d, s] for a, b, c, d, s in boxes]",
        "boxes += boxes",
        "boxes += [[0, 0, image.shape[1], 80, 0.9]] + [[4 * n, 76, 4 * n + 3, 79, 0.1] for n in range(30)]",
    ],
    ids=["junk", "shifted", "doubled", "whole image"],
)
def test_without_labels_a_damaged_model_does_not_pass(project, change):
    project.photos(40)
    project.config(dataset=UNLABELLED)
    assert gate(update=True)
    project.model(change)
    assert gate().releases[0].verdict in ("regressed", "inconclusive")


def test_copies_of_one_image_are_one_unit(project):
    header, *rows = (project.path / "faces.csv").read_text().splitlines()
    for copy in range(40):
        shutil.copy("photos/0.png", f"photos/copy{copy}.png")
        rows += [row.replace("0.png", f"copy{copy}.png") for row in rows[:3]]
    project.write("faces.csv", "\n".join([header, *rows]))
    project.model(f"boxes = boxes * ({NUMBER} != 1)")
    assert gate(update=True)
    project.model(f"boxes = boxes * ({NUMBER} != 2)")
    assert "so do the copies of a photograph" in repr(gate())


@pytest.fixture
def retrains(project):
    project.photos(60)
    project.write("retrains.py", RETRAINS)
    return project


def test_calibrate_stores_margins_that_the_gate_then_uses(retrains):
    def use(name):
        retrains.config(detector=f'[detectors.candidate]\nkind = "python"\ncall = "retrains:{name}"\n')

    use("a")
    assert gate(update=True)
    use("c")
    assert "the default margin" in retrains.cli("run").output
    assert retrains.cli("calibrate", "retrains:a", "retrains:b", "retrains:c").exit_code == 0
    assert json.loads(retrains.baselines()["margins.json"])["format"] == 1
    result = retrains.cli("run")
    assert (result.exit_code, "your calibrated margin" in " ".join(result.output.split())) == (0, True)
    use("worse")
    assert not gate()


@pytest.mark.parametrize(("third", "words"), [("worse", "not equally good"), ("a", "not two trainings")])
def test_calibrate_refuses_models_that_are_no_equal_retrains(retrains, third, words):
    result = retrains.cli("calibrate", "retrains:a", "retrains:b", f"retrains:{third}")
    assert (result.exit_code, words in result.output, retrains.baselines()) == (1, True, {})


def test_a_margins_file_that_is_not_ours_is_named_and_kept(recorded):
    recorded.write("baselines/margins.json", "[1, 2]")
    for call in ["run"], ["calibrate", "model:detect", "model:find", "candidate"]:
        result = recorded.cli(*call)
        assert (result.exit_code, "margins.json is damaged" in result.output) == (1, True)
    assert recorded.baselines()["margins.json"] == b"[1, 2]"
