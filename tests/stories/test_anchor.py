"""Small losses do not add up over recordings, and a detector is recorded whole or not at all."""

import json

import pytest

from facegate.evaluation.gate.run import run_gate

WORSE = "boxes = boxes[1:]"
REQUIREMENT = '[[gate.require]]\ndistortion = "resolution"\nmetric = "recall"\nat_least = 0.9'


def record(project, change, **options):
    project.model(change)
    return run_gate("facegate.toml", update=True, workers=1, **options)


def losing_a_face_on(images):
    return f"boxes = boxes[image.shape[1] - 120 < {images} :]"


def page(project):
    return project.baselines()["candidate/recording.md"].decode()


def test_losses_that_each_pass_are_stopped_at_the_anchor(project):
    project.photos(40)
    project.config(distortions="jpeg = [90]")
    assert record(project, "pass")
    assert "It is the anchor" in page(project)
    assert record(project, losing_a_face_on(2))
    assert "not surely better than the anchor" in page(project)
    assert "| clean | 98.3% | −1.7 | −1.7 |" in page(project)
    assert run_gate("facegate.toml", workers=1)

    before = project.baselines()
    assert not record(project, losing_a_face_on(4))
    project.fails("the anchor's 100.0%", "small losses since the anchor add up")
    assert project.baselines() == before

    assert record(project, losing_a_face_on(4), accept="agreed")
    assert "| clean | 96.7% | −1.7 | −3.3 |" in page(project)
    assert record(project, losing_a_face_on(5))


def test_the_anchor_moves_to_a_model_that_is_surely_better(project):
    project.photos(40)
    assert record(project, WORSE)
    assert record(project, "pass")
    assert "is now the anchor itself" in page(project)
    assert sum(name.endswith(".xz") for name in project.baselines()) == 2


def test_a_page_of_the_users_is_not_replaced(project):
    project.write("baselines/candidate/recording.md", "mine")
    assert not record(project, "pass")
    assert project.baselines() == {"candidate/recording.md": b"mine"}


@pytest.mark.parametrize("fault", ["boxes = boxes * (image.shape[0] > 50)", "assert image.shape[0] > 50"])
@pytest.mark.parametrize("has_baselines", [False, True])
def test_a_fault_on_one_curve_holds_back_the_others_whatever_the_reason(project, fault, has_baselines):
    project.config(REQUIREMENT, distortions="jpeg = [90]\nresolution = [50]")
    if has_baselines:
        assert record(project, "pass")
    before = project.baselines()
    assert not record(project, f"{WORSE}; {fault}", accept="anyway")
    assert project.baselines() == before


def test_no_shard_records_a_model_that_another_refuses(project):
    project.config(distortions="jpeg = [90]\nresolution = [50]", dataset='[dataset]\nimages = "photos"\n')
    assert record(project, "pass")
    before = project.baselines()
    for index in 1, 2:
        record(project, "boxes = boxes * (image.shape[0] > 50)", shard=(index, 2))
    assert project.baselines() == before


def test_a_missed_requirement_on_speed_fails_a_test(recorded):
    recorded.config('[[gate.require]]\nmetric = "ms_per_image"\nat_most = 5')
    recorded.model("time.sleep(0.02)")
    result = recorded.fails("ms per image", arguments=["--junitxml=junit.xml"])
    result.assert_outcomes(passed=5, failed=1)
    assert "requires at most 5" in (recorded.path / "junit.xml").read_text()


def test_an_unchanged_run_with_h264_reports_no_change(project):
    project.config(distortions="h264 = [23]\njpeg = [90]")
    project.record()
    assert project.run().ret == 0
    assert project.results()["detectors"]["candidate"]["changes"] == []
    assert json.loads(project.baselines()["candidate/h264.json"])["detector"]["libraries"]["av"]
