"""The quick gate infers little, and lets nothing plain through."""

import os
import pty
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegate.distortions import DISTORTIONS
from facegate.evaluation.gate.rule.sampling import LAST_STAGE, choose_images
from facegate.evaluation.gate.run import run_gate

IMAGES = 100
LEVELS = (
    "resolution = [55, 60, 65, 70, 75, 80, 85, 90, 95, 100]\njpeg = [50, 55, 60, 65, 70, 75, 80, 85, 90, 95]"
)
CACHED = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = []'
FULL, FIRST_STAGE = 20 * IMAGES, IMAGES + 19 * 16


@pytest.fixture
def large(project, record_once):
    project.photos(IMAGES)
    project.config(distortions=LEVELS, detector=CACHED)
    return record_once(project, "large")


def images_run(results):
    return [(level["distortion"], level["level"], level["images"]) for level in results["levels"]]


def test_an_unchanged_model_runs_only_the_first_stage_and_a_full_run_only_the_rest(large):
    result = large.run("--facegate-quick", "-n2")
    result.assert_outcomes(passed=25)
    assert (large.results()["inferences"], large.results()["quick"]) == (FIRST_STAGE, True)
    assert all(level["metrics"] == pytest.approx(level["baseline"]) for level in large.results()["levels"])
    assert "Quick" in result.stdout.str()
    rechecks = 50
    assert FULL - FIRST_STAGE <= run_gate("facegate.toml").inferences <= FULL - FIRST_STAGE + rechecks


def test_a_collapse_or_a_crash_at_one_level_is_seen(large):
    large.model("if image.shape[0] == 56: return []")
    results = run_gate("facegate.toml", quick=True)
    assert [level.case.id for level in results.levels if level.failed] == ["candidate-resolution-70"]
    assert results.inferences < FULL / 2
    large.model("assert image.shape[0] != 56")
    assert run_gate("facegate.toml", quick=True).releases[0].verdict == "error"


@pytest.mark.parametrize("blind", range(3))
def test_a_model_that_is_blind_on_some_images_at_one_level(large, blind):
    large.model(f"if image.shape[0] == 56 and (image.shape[1] + {3 * blind}) % 10 < 3: return []")
    results = run_gate("facegate.toml", quick=True)
    assert [level.case.id for level in results.levels if level.failed] == ["candidate-resolution-70"]


def test_the_bound_of_a_quick_run_counts_the_images_that_did_not_run(large):
    assert run_gate("facegate.toml", quick=True).releases[0].recall_bound > 0.02
    assert run_gate("facegate.toml").releases[0].recall_bound == 0


def test_gains_at_mild_levels_do_not_hide_a_loss_at_harsh_ones(project):
    project.photos(IMAGES)
    project.config(distortions=LEVELS)
    without_the_smallest = "boxes = sorted(boxes, key=lambda box: box[4])[image.shape[1] % 3 > 0 :]"
    project.model(f"if 62 < image.shape[0] < 80: {without_the_smallest}")
    assert run_gate("facegate.toml", update=True)
    project.model(f"if image.shape[0] < 50: {without_the_smallest}")
    results = run_gate("facegate.toml", quick=True)
    [_, curve, _] = results.curves
    assert curve.metrics["recall"] > curve.baseline["recall"]
    assert {level.level for level in results.levels if level.failed} in ({55}, {60}, {55, 60})
    assert results.inferences < FULL / 3


def test_a_model_that_is_clearly_worse_stops_at_the_first_stage(large):
    large.model("boxes = boxes[1:]")
    results = run_gate("facegate.toml", quick=True)
    assert ({curve.verdict for curve in results.curves}, results.inferences) == ({"regressed"}, FIRST_STAGE)
    assert all(level.changes for level in results.levels)


def test_the_same_images_run_with_any_workers_or_shards(large):
    large.model("if image.shape[0] < 80 and image.sum() % 50 == 0: return []")
    assert large.run("--facegate-quick", "--facegate-no-cache").ret == 1
    alone = large.results()
    assert FIRST_STAGE < alone["inferences"] < FULL
    large.run("--facegate-quick", "--facegate-no-cache", "-n2")
    assert (images_run(large.results()), large.results()["releases"]) == (
        images_run(alone),
        alone["releases"],
    )
    for index in 1, 2:
        large.cli("run", "--quick", f"--shard={index}/2", f"--output=shard{index}")
    assert large.cli("report", "shard1", "shard2").exit_code == 1
    assert (images_run(large.results()), large.results()["releases"]) == (
        images_run(alone),
        alone["releases"],
    )


@pytest.mark.parametrize(
    "rule", ["limits]]\ntolerance = 0.005", 'require]]\nmetric = "recall"\nat_least = 0.995']
)
def test_a_hard_rule_is_decided_on_all_the_images(large, rule):
    large.config(f'[[gate.{rule}\ndistortion = "resolution"\nlevel = 70', distortions=LEVELS, detector=CACHED)
    large.model("if image.shape[:2] == (56, 84): return []")
    [failed] = [level for level in run_gate("facegate.toml", quick=True).levels if level.failed]
    assert (failed.level, failed.images) == (70, IMAGES)


def test_a_limit_on_a_group_that_the_sample_lacks_is_decided_on_all_the_images(project):
    project.photos(IMAGES)
    project.write("faces.csv", (project.path / "faces.csv").read_text().replace("outdoors", "cellar", 1))
    project.config('[[gate.limits]]\ngroup = "site: cellar"\ntolerance = 0.5', distortions=LEVELS)
    assert run_gate("facegate.toml", update=True)
    assert {level.images for level in run_gate("facegate.toml", quick=True).levels} == {IMAGES}


def test_a_quick_run_never_records(project):
    assert project.run("--facegate-quick", "--snapshot-update").ret == pytest.ExitCode.USAGE_ERROR
    assert project.cli("run", "--quick").exit_code == 1
    assert project.baselines() == {}


def test_few_images_run_where_the_baseline_finds_nothing_and_still_show_a_flood(project):
    project.photos(40)
    project.config(distortions='brightness = "default"')
    assert run_gate("facegate.toml", update=True)
    images = {level.level: level.images for level in run_gate("facegate.toml", quick=True).levels[1:]}
    assert (images[5], images[45]) == (4, 16)
    project.model("if 0 < image.max() < 30: boxes = [[x, 0, x + 9, 9, 1] for x in range(0, 100, 10)]")
    results = run_gate("facegate.toml", quick=True)
    assert "candidate-brightness-5" in [level.case.id for level in results.levels if level.failed]


def test_a_large_dataset_is_sampled_even_at_a_lone_level():
    keys, distortion = list(map(str, range(5000))), replace(DISTORTIONS["jpeg"], levels=(40,))
    assert [len(choose_images(keys, distortion, 40, stage, 0, ())) for stage in range(4)] == [
        256,
        1024,
        4096,
        5000,
    ]


@given(st.integers(1, 300), st.integers(1, 25), st.integers(0, 3))
def test_stages_grow_cover_every_image_and_give_each_level_at_least_sixteen(images, count, seed):
    distortion = replace(DISTORTIONS["jpeg"], levels=tuple(range(1, count + 1)))
    keys, first = [str(number) for number in range(images)], set()
    for level in distortion.levels:
        stages = [
            set(choose_images(keys, distortion, level, stage, seed, ())) for stage in range(LAST_STAGE + 1)
        ]
        assert stages[0] <= stages[1] <= stages[2] <= stages[3] == set(range(images))
        assert len(stages[0]) >= min(16, images)
        first |= stages[0]
    assert len(first) == min(images, 256 * count)


@pytest.mark.parametrize(
    "command", [["-m", "pytest"], ["-c", "import facegate.evaluation.cli as c; c.main()", "run"]]
)
def test_a_terminal_gets_one_bar_with_the_time_left(recorded, command):
    recorded.model("time.sleep(0.2)")
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "100", "rows", "30"], stdin=theirs, check=True)
    with subprocess.Popen([sys.executable, *command], stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
            while True:
                shown += terminal.read(4096)
    assert run.returncode == 0
    [line] = [line for line in shown.split(b"\n") if b"%|" in line]
    assert b"s left" in line
