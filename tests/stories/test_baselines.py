"""Baselines are reproducible, and a curve is always wholly old or wholly new."""

import json
import shutil
from pathlib import Path

import pytest

from facegate.evaluation import baselines

MANY = "jpeg = [90, 40]\ngaussian_noise = [0.01, 0.001]\nocclusion = [0, 20]"
WORSE = "boxes = boxes[1:]"


def changed_curves(before, after):
    return {Path(name).name for name in after if name.endswith(".json") and after[name] != before.get(name)}


def test_the_bytes_depend_on_neither_workers_nor_path_nor_repetition(project, tmp_path_factory):
    project.config(distortions=MANY)
    elsewhere = shutil.copytree(project.path, tmp_path_factory.mktemp("other") / "checkout")
    project.record("-n0")
    first = project.baselines()
    project.record().stdout.fnmatch_lines(["*4 of 4 curves recorded, 4 of them unchanged."])
    assert project.baselines() == first

    project.record("-n2", f"--facegate-config={elsewhere / 'facegate.toml'}")
    assert not any(str(project.path).encode() in content for content in first.values())
    project.path = elsewhere
    assert project.baselines() == first


def test_a_curve_has_one_line_per_level_in_numeric_order(recorded):
    text = recorded.baselines()["candidate/jpeg.json"].decode()
    assert [line.split(",")[0] for line in text.splitlines() if '"level"' in line] == [
        '  {"level": 40',
        '  {"level": 90',
    ]
    assert json.loads(text)["format"] == 2


def test_a_partial_update_records_nothing_and_fails(project):
    project.config(distortions=MANY)
    project.model(WORSE)
    project.record()
    before = project.baselines()
    project.model()

    project.fails("only part of it ran", arguments=["--snapshot-update", "-k", "jpeg or occlusion-20"])
    assert project.baselines() == before

    project.record()
    for name, content in before.items():  # as a merge of two branches would
        if "/jpeg." in name:
            (project.path / "baselines" / name).write_bytes(content)
    result = project.run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*baselines of candidate come from different models*one for jpeg*"])


def test_an_update_stopped_by_x_records_nothing(project):
    project.config(distortions="resolution = [50, 75]\njpeg = [40]")
    project.record()
    before = project.baselines()
    project.model("assert image.shape[0] != 60")
    assert project.run("--snapshot-update", "-x").ret == 1
    assert project.baselines() == before


def test_new_only_records_new_curves_of_a_model_that_passes_the_others(recorded):
    before = recorded.baselines()
    recorded.config(distortions=MANY)
    recorded.model(WORSE)
    recorded.fails("Nothing of candidate was recorded", arguments=["--snapshot-update-new-only"])
    assert recorded.baselines() == before
    recorded.model("pass  # as good")
    assert recorded.run("--snapshot-update-new-only").ret == 0
    assert changed_curves(before, recorded.baselines()) == {"gaussian_noise.json", "occlusion.json"}


def test_stale_files_are_kept_and_fail_a_whole_run(recorded):
    before = recorded.baselines()
    del before["candidate/recording.md"]
    recorded.write("baselines/candidate/notes.json", "{}")
    recorded.config(distortions="box_blur = [1]")
    recorded.record().stdout.fnmatch_lines(["Stale baselines*jpeg.json.*"])
    assert before.items() <= recorded.baselines().items()
    recorded.fails("Stale baselines", "jpeg.json")
    assert recorded.run("-k", "clean").ret == 0
    for path in recorded.path.glob("baselines/candidate/jpeg.*"):
        path.unlink()
    assert recorded.run().ret == 0


class Killed(BaseException):
    pass


@pytest.mark.parametrize("step", range(9))
def test_a_kill_at_any_step_of_a_write_leaves_a_whole_curve(tmp_path, monkeypatch, step):
    def curve(content):
        header = baselines.Header(detector={}, distortion={}, dataset={}, seed=0)
        return baselines.Baseline(header, [], {1: {"level": 1, "note": content}}, {1: content.encode()})

    path, left = tmp_path / "jpeg.json", [step]
    baselines.write({path: curve("old")}, "")

    def mortal(original):
        def call(self, *arguments, **options):
            left[0] -= 1
            if left[0] < 0:  # dead: it does not clean up either
                raise Killed
            return original(self, *arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in "write_bytes", "replace", "unlink":
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        with pytest.raises(Killed):
            baselines.write({path: curve("new")}, "")
    assert baselines.parse(baselines.read_files(path), "") == curve("new" if step > 5 else "old")
    baselines.write({path: curve("newer")}, "")
    assert len(list(tmp_path.iterdir())) == 3
