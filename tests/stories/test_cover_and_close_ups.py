"""For blurring a larger box is no loss, and a model that loses close-ups does not pass."""

import pytest

from facegate.evaluation import baselines
from facegate.evaluation.gate.run import run_gate

COVER = '[gate]\nmatch = "cover"'
UNLABELLED = {"dataset": '[dataset]\nimages = "photos"\n'}
RESIZED = (
    "rows = np.array(boxes); rows[:, :4] += {} * np.tile(rows[:, 2:4] - rows[:, :2], 2) * [-1, -1, 1, 1]; "
    "boxes = rows"
)


def gate(**options):
    return run_gate("facegate.toml", workers=1, **options)


@pytest.mark.parametrize("dataset", [{}, UNLABELLED], ids=["labels", "no labels"])
def test_cover_on_a_baseline_that_exists(project, dataset):
    project.photos(12)
    project.config(**dataset)
    assert gate(update=True)
    project.model(RESIZED.format(0.3))
    assert not gate()
    project.config(COVER, **dataset)
    assert gate()
    assert gate(quick=True)
    for worse in RESIZED.format(-0.15), "boxes += [[0, 0, image.shape[1], 80, 0.01]]":
        project.model(worse)
        assert not gate()


def test_one_box_covers_several_faces_and_pays_for_the_rest(recorded):
    recorded.config(COVER)
    recorded.model("boxes = [[0, 0, image.shape[1], 80, 1]]")
    recorded.fails("excess cover rose from 0.0%", "Excess cover")
    metrics = recorded.results()["levels"][0]["metrics"]
    assert (metrics["recall"], metrics["images_covered"]) == (1, 1)
    assert 0.3 < metrics["excess_cover"] < 0.6


def test_cover_in_a_comparison(project):
    project.photos(12)
    project.model(RESIZED.format(0.3))
    call = "compare", "model:find", "model:detect", "--config=facegate.toml"
    assert project.cli(*call).exit_code == 1
    assert project.cli(*call, "--match=cover").exit_code == 0


def test_a_metric_of_the_other_match_is_refused(project):
    project.config('[[gate.require]]\nmetric = "images_covered"\nat_least = 0.9')
    assert 'only with match = "cover"' in project.cli("run").output


@pytest.mark.parametrize("dataset", [{}, UNLABELLED], ids=["labels", "no labels"])
def test_a_model_that_loses_close_ups(project, dataset):
    project.photos(12)
    project.config(distortions="close_up = [50, 90]", **dataset)
    assert {level.metrics["recall"] for level in gate(update=True).levels} == {1}
    assert project.run("-n2").ret == 0
    project.model("boxes = [box for box in boxes if box[3] - box[1] < 0.8 * image.shape[0]]")
    project.fails("under close_up, at 90%")
    assert [level["metrics"]["recall"] for level in project.results()["levels"]] == [1, 1, 0]
    assert "lost face in" in (project.path / "facegate-report/index.html").read_text(encoding="utf-8")
    shown = project.cli("show", "candidate", "close_up", "90", "1.png")
    assert "baseline: 1 " in shown.output


def test_without_labels_later_models_get_the_recorded_crops(project):
    project.photos(12)
    project.config('[gate]\ntolerance = "watch"', distortions="close_up = [90]", **UNLABELLED)
    assert gate(update=True)

    def focus():
        path = project.path / "baselines/candidate/close_up.json"
        return baselines.parse(baselines.read_files(path), "").focus

    recorded = focus()
    assert recorded[0] == [[82, 30, 110, 58]]
    for grown in 0.02, 0.04:
        project.model(RESIZED.format(grown))
        results = gate(update=True)
        assert (results.passed, results.levels[1].lost, results.levels[1].baseline["recall"]) == (True, 0, 1)
        assert focus() == recorded
