"""A recording never takes a worse model unseen, and loses no file."""

import pytest

WORSE = "boxes = boxes[1:]"
REASON = "Small faces no longer matter: “kiosk” only"
SNAPSHOT_TEST = "def test_greeting(snapshot): assert 'hello' == snapshot"


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_worse_model_is_recorded_only_with_a_reason(recorded, workers):
    before = recorded.baselines()
    recorded.model(WORSE)
    recorded.fails(
        "Nothing of candidate was recorded", '--accept "REASON"', arguments=[workers, "--snapshot-update"]
    )
    assert recorded.baselines() == before

    recorded.record(workers, "--facegate-accept", REASON)
    accepted = recorded.baselines()
    assert [name for name, content in accepted.items() if REASON.encode() in content] == [
        "candidate/recording.md"
    ]
    recorded.record()
    assert recorded.baselines() == accepted
    assert recorded.run().ret == 0


def test_a_loss_under_one_distortion_holds_back_all_of_its_detector_and_no_other(project):
    detectors = "".join(
        f'[detectors.{name}]\nkind = "python"\ncall = "{name}:detect"\n' for name in ("model", "other")
    )
    project.write("other.py", (project.path / "model.py").read_text())
    project.config(detector=detectors, distortions="jpeg = [90]\nresolution = [50]")
    project.record()
    before = project.baselines()
    project.write("other.py", (project.path / "other.py").read_text() + "# tidied")
    project.model("boxes = boxes * (image.shape[0] > 50)")
    assert project.cli("record").exit_code == 1
    assert {name.split("/")[0] for name, content in project.baselines().items() - before.items()} == {"other"}


def test_an_update_from_addopts_does_not_let_a_worse_model_through(recorded):
    before = recorded.baselines()
    recorded.write("pytest.ini", "[pytest]\naddopts = --snapshot-update")
    recorded.model(WORSE)
    recorded.fails("regressed")
    recorded.write("pytest.ini", "[pytest]\naddopts = --snapshot-update --facegate-accept=always")
    assert recorded.run().ret == pytest.ExitCode.USAGE_ERROR
    assert recorded.baselines() == before


def test_a_reason_must_say_something_and_goes_with_a_recording(recorded):
    assert recorded.cli("record", "--accept", " ").exit_code == 2
    assert recorded.run("--facegate-accept=why").ret == pytest.ExitCode.USAGE_ERROR


def test_changing_the_levels_does_not_hide_a_worse_model(project):
    project.config(distortions="resolution = [50, 90]")
    project.record()
    before = project.baselines()
    project.model("boxes = boxes * (image.shape[0] > 50)")
    for levels in "[90]", "[55, 90]", "[50, 55, 90]":
        project.config(distortions=f"resolution = {levels}")
        project.fails("Nothing of candidate was recorded", arguments=["--snapshot-update"])
        assert project.baselines() == before
    project.model()
    project.config(distortions="resolution = [55, 90]")
    project.record()
    assert project.run().ret == 0


def test_a_reason_does_not_override_a_requirement(recorded):
    before = recorded.baselines()
    recorded.config('[[gate.require]]\nmetric = "recall"\nat_least = 0.9')
    recorded.model(WORSE)
    assert recorded.cli("record", "--accept", REASON).exit_code == 1
    assert recorded.baselines() == before


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_baselines_among_the_projects_snapshots_are_kept(project, workers):
    project.config('[gate]\nbaselines = "__snapshots__/faces"')
    project.write("test_own.py", SNAPSHOT_TEST)
    project.record(workers)
    files = sorted(project.path.glob("__snapshots__/faces/*/*"))
    assert len(files) == 5
    project.record(workers)
    project.record("--ignore=test_gate.py")
    assert sorted(project.path.glob("__snapshots__/faces/*/*")) == files
    assert project.run(workers).ret == 0


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_recording_deletes_no_other_file(project, workers):
    project.write("test_unit.py", "def test_unit(): assert 1")
    project.write("__snapshots__/page.test.js.snap", "jest's")
    project.write("__snapshots__/test_gone.ambr", "# serializer version: 1\n# name: test_a\n  1\n# ---\n")
    project.record(workers)
    project.write("test_own.py", SNAPSHOT_TEST)
    assert project.cli("record").exit_code == 0
    assert {path.name for path in project.path.glob("__snapshots__/*")} == {
        "page.test.js.snap",
        "test_gone.ambr",
    }


@pytest.mark.parametrize("name", ["index.html", "summary.md", "results.json", "range.html", "plots/jpeg.png"])
def test_the_report_replaces_no_file_of_the_users(recorded, name):
    recorded.write(f"docs/{name}", "mine")
    result = recorded.run("--facegate-report=docs")
    assert result.ret != 0
    assert "was not written by facegate" in result.stdout.str() + result.stderr.str()
    assert recorded.cli("run", "--output=docs").exit_code == 1
    assert recorded.cli("report", "facegate-report", "--output=docs").exit_code == 1
    assert (recorded.path / "docs" / name).read_text() == "mine"


def test_a_report_that_came_from_ci_without_its_hidden_files_is_drawn_again(recorded):
    for name in ".facegate-files", ".gitignore", "index.html":
        (recorded.path / "facegate-report" / name).unlink()
    assert recorded.cli("report", "facegate-report").exit_code == 0
    assert (recorded.path / "facegate-report/index.html").exists()
