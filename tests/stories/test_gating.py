"""Recording, then gating."""

import json
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import pytest

from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.metrics import METRICS

LOSES_A_FACE = "boxes = boxes[1:]"


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_the_same_model_passes_a_worse_one_fails_and_a_better_one_passes(project, workers):
    project.photos(12)
    project.model(LOSES_A_FACE)
    project.record(workers).assert_outcomes(passed=6)
    assert project.verdicts() == project.verdicts("curves") == {"recorded"}
    project.run(workers).assert_outcomes(passed=6)
    assert project.verdicts() == {"pass"}

    project.model("boxes = boxes[2:]")
    result = project.fails(arguments=[workers, "-v", "--junitxml=junit.xml"])
    assert result.ret == 1
    result.assert_outcomes(failed=6)
    result.stdout.fnmatch_lines(
        [
            "candidate under jpeg 40 regressed",
            "*recall * baseline 66.7%  now 33.3%  drop 33.3 points  allowed drop 2.0 points*",
            "*worst images: *.png (1 lost, 0 false)*",
            "*facegate show candidate jpeg 40 *.png",
        ]
    )
    junit = ElementTree.parse(project.path / "junit.xml")
    failed = {case.get("name") for case in junit.iter("testcase") if case.find("failure") is not None}
    assert {"test_level[candidate-jpeg-40]", "test_release[candidate]"} <= failed
    assert not list(junit.iter("property"))

    project.model()
    assert project.run(workers).ret == 0
    assert project.verdicts() == {"improved"}


def test_results_have_the_documented_form(recorded):
    assert recorded.run().ret == 0
    results = recorded.results()
    assert (results["format"], results["inferences"], results["aupr"]) == (1, 18, [])
    assert [(row["distortion"], row["level"]) for row in results["levels"]] == [
        ("clean", 0),
        ("jpeg", 40),
        ("jpeg", 90),
    ]
    assert results["levels"][0]["metrics"] == dict.fromkeys(METRICS, 1.0) | {"false_positives_per_image": 0}
    written = {path.name for path in (recorded.path / "facegate-report").rglob("*")}
    assert {"index.html", "summary.md", "jpeg.png", "jpeg.svg", "levels.csv"} <= written


def test_a_small_steady_loss_fails_no_level_and_lf_runs_its_curve_again(project):
    project.photos(16)
    project.config(distortions="brightness = [45, 50, 55]")
    project.record()
    # It draws one face a row short: under what a level may lose, and over what a curve may.
    project.model("max(boxes, key=lambda box: box[4])[3] -= 1")
    project.fails("candidate under brightness regressed on average", arguments=["-v"]).assert_outcomes(
        passed=4, failed=3
    )
    assert project.results()["inferences"] == 48
    project.fails("regressed", arguments=["-k", "test_level"]).assert_outcomes(passed=4)

    for arguments in (
        ["--lf"],
        ["--lf", "-n2"],
        ["test_gate.py::TestFaceGate::test_curve[candidate-brightness]"],
    ):
        assert project.run(*arguments).ret == 1
        assert project.results()["curves"][-1]["verdict"] == "regressed"
    project.model()
    assert project.run("--lf").ret == 0


def test_a_curve_of_which_only_part_was_selected_is_skipped(recorded):
    result = recorded.run("-k", "jpeg and not 90", "-rs")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*only some of its levels were selected*", "Passed, in part*"])


def test_a_number_is_a_hard_limit_that_can_be_set_per_distortion_and_metric(recorded):
    recorded.model(LOSES_A_FACE)
    recorded.config("[gate]\ntolerance = 0.6")
    assert recorded.run().ret == 0
    recorded.config(
        '[gate]\ntolerance = 0.6\n[[gate.limits]]\ndistortion = "jpeg"\nmetric = "recall"\ntolerance = 0.3'
    )
    recorded.fails("allowed drop 30.0 points", arguments=["-v"]).assert_outcomes(passed=2, failed=4)
    assert recorded.results()["levels"][1]["worse"] == ["recall"]


def test_a_requirement_holds_during_an_update_too(recorded):
    before = recorded.baselines()
    recorded.model(LOSES_A_FACE)
    recorded.config(
        '[gate]\ntolerance = 0.9\n[[gate.require]]\ndistortion = "jpeg"\n'
        'level = 40\nmetric = "recall"\nat_least = 0.8'
    )
    recorded.fails("recall is 66.7%, and the config requires at least 80%").assert_outcomes(
        passed=4, failed=2
    )
    result = recorded.fails("requires at least 80%", arguments=["--snapshot-update"])
    assert "snapshots updated" not in result.stdout.str()
    assert recorded.baselines() == before
    assert [row["verdict"] for row in recorded.results()["levels"]] == ["skipped", "regressed", "skipped"]


def test_a_detector_that_finds_nothing_fails_on_three_images(project):
    project.photos(3)
    project.record()
    project.model("boxes = None")
    project.fails("recall fell from 100.0% to 0.0%").assert_outcomes(failed=6)


def test_a_detector_that_overwrites_its_input_spoils_no_other_test(recorded):
    recorded.model("image[:] = 0")
    recorded.run().assert_outcomes(passed=6)


def test_a_class_is_built_once_with_its_params_and_conventions(project):
    project.write(
        "wrapper.py",
        "import model\n"
        "class Wrapper:\n"
        "    def __init__(self, log): open(log, 'a').write('built\\n')\n"
        "    def __call__(self, image):\n"
        "        print('chatter'); h, w = image.shape[:2]\n"
        "        return [[a / w, b / h, (c - a) / w, (d - b) / h] for a, b, c, d, _ in model.find(image)]\n",
    )
    project.config(
        detector='[detectors.own]\nkind = "python"\ncall = "wrapper:Wrapper"\nparams = {log = "log.txt"}\n'
        'boxes = "xywh"\nnormalized = true\ncolor = "bgr"'
    )
    project.record()
    assert (project.path / "log.txt").read_text() == "built\n"
    assert project.results()["levels"][0]["metrics"]["area_iou"] == 1


def test_boxes_are_mapped_back_and_labels_follow_a_rotation(project):
    project.config(distortions="resolution = [50]\nrotation = [90]")
    project.record()
    assert [row["metrics"]["recall"] for row in project.results()["levels"]] == [1, 1, 1]


def test_a_users_distortion_is_seeded_and_a_change_to_it_is_noticed(project):
    source = (
        "import numpy as np\nGAIN = {}\n"
        "def fog(image, level): return image // GAIN + np.random.randint(0, level, image.shape, 'u1')"
    )
    project.write("weather.py", source.format(2))
    project.config(distortions='fog = {call = "weather:fog", levels = [5, 100]}')
    project.record()
    assert project.run().ret == 0
    project.write("weather.py", source.format(3))
    project.fails("the definition of fog changed")
    project.write("weather.py", "def fog(image, level): return image[::2]")
    project.fails("must return uint8 (80, 120, 3)")


def test_the_python_interface_gives_what_pytest_gives(recorded):
    before = recorded.baselines()
    assert run_gate("facegate.toml", update=True).passed
    assert recorded.baselines() == before
    recorded.model(LOSES_A_FACE)
    recorded.run()
    results = run_gate("facegate.toml")
    assert not results.passed
    assert json.loads(results.model_dump_json())["curves"] == recorded.results()["curves"]


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_in_a_project_that_does_not_use_it_the_plugin_imports_nothing_heavy(pytester, workers):
    check = "import sys\ndef {}(): assert not {{'numpy', 'cv2', 'pydantic'}} & sys.modules.keys()"
    pytester.makepyfile(check.format("test_light"))
    pytester.makeconftest(check.format("pytest_sessionfinish"))
    result = pytester.runpytest_subprocess(workers)
    assert result.ret == 0
    assert "facegate-report" not in {path.name for path in pytester.path.iterdir()}


def test_nothing_below_the_plugin_imports_pytest():
    code = "import sys, facegate.evaluation.gate.run, facegate.evaluation.report\n"
    code += "sys.exit('pytest' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_under_xdist_a_detector_gets_one_thread(project):
    pools = "__import__('threadpoolctl').threadpool_info()"
    project.model(f"assert {{cv2.getNumThreads(), *(pool['num_threads'] for pool in {pools})}} == {{1}}")
    project.record("-n2").assert_outcomes(passed=6)


def test_in_any_order_and_with_any_scheduler_each_level_is_inferred_once(recorded):
    recorded.write("conftest.py", "def pytest_collection_finish(session): session.items.reverse()")
    for arguments in ["-n0"], ["-n2", "--dist=worksteal"]:
        recorded.run(*arguments).assert_outcomes(passed=6)
        assert recorded.results()["inferences"] == 18
