"""Whatever goes wrong, the gate fails and names the cause."""

import json
import os
import py_compile
from dataclasses import replace

import pytest
from PIL import Image

from facegate.distortions import DISTORTIONS


def test_no_baseline(project):
    project.fails("no baseline for candidate", "--snapshot-update").assert_outcomes(failed=5)
    assert project.verdicts() == project.verdicts("curves") == {"no_baseline"}


def test_a_level_that_the_baseline_lacks(recorded):
    recorded.config(distortions="jpeg = [90, 40, 10]")
    recorded.fails("lacks this level").assert_outcomes(passed=4, failed=2)


def test_a_damaged_baseline(recorded):
    curve = recorded.path / "baselines/candidate/jpeg.json"
    (details,) = curve.parent.glob("jpeg.*.xz")
    text, packed = curve.read_bytes(), details.read_bytes()
    for path, content, cause in [
        (curve, text[:200], "line"),
        (curve, b"[]", "not a facegate baseline"),
        (curve, text.replace(b'"recall": 1.0', b'"recall": 0.1'), "edited"),
        (details, packed[:-9], "does not hold the detections"),
        (details, None, "are missing"),
    ]:
        path.unlink()
        if content:
            path.write_bytes(content)
        recorded.fails("jpeg.json is damaged", cause, arguments=["-k", "jpeg-40"])
        curve.write_bytes(text)
    recorded.record()
    assert details.read_bytes() == packed


def test_a_baseline_with_windows_line_endings_is_not_damaged(recorded):
    curve = recorded.path / "baselines/candidate/jpeg.json"
    curve.write_bytes(curve.read_bytes().replace(b"\n", b"\r\n"))
    assert recorded.run().ret == 0


def test_a_newer_format_is_neither_read_nor_replaced(recorded):
    newer = json.dumps({"format": 2})
    recorded.write("baselines/candidate/jpeg.json", newer)
    recorded.fails("newer format 2")
    recorded.fails("newer format 2", arguments=["--snapshot-update"])
    assert recorded.baselines()["candidate/jpeg.json"] == newer.encode()


@pytest.mark.parametrize("what", ["pixels", "labels", "more", "seed", "definition"])
def test_a_change_besides_the_detector(recorded, monkeypatch, what):
    if what == "pixels":
        Image.new("RGB", (122, 80)).save("photos/2.png")
    elif what == "labels":
        recorded.write("faces.csv", (recorded.path / "faces.csv").read_text() + "3.png,1,1,5,5,indoors\n")
    elif what == "more":
        recorded.photos(7)
    elif what == "seed":
        recorded.config("[gate]\nseed = 1")
    else:
        monkeypatch.setitem(DISTORTIONS, "jpeg", replace(DISTORTIONS["jpeg"], definition="another"))
    causes = {
        "pixels": "images changed (2.png)",
        "labels": "labels changed (3.png)",
        "more": "images were added (6.png)",
        "seed": "the seed changed from 0 to 1",
        "definition": "the definition of jpeg changed",
    }
    recorded.fails(causes[what], arguments=["-k", "jpeg"])
    assert recorded.verdicts() == recorded.verdicts("curves") == {"not_comparable"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("faces.csv", "image,x1,y1,x2,y2\n", "no image"),
        ("faces.csv", "image,x1,y1,x2,y2\n0.png,,,,\n", "no labelled face"),
        ("faces.csv", "image,x1,y1,x2,y2\ngone.png,1,1,9,9\n", "gone.png"),
        ("photos/4.png", "not a picture", "4.png"),
        ("facegate.toml", '[dataset]\nformat = "demo"\n', "no detector"),
        ("facegate.toml", '[dataset]\nformat = "dmeo"\n', "line 2"),
        ("model.py", "import no_such_package", "no_such_package"),
        ("model.py", "raise SystemExit(0)", "cannot import"),
    ],
)
def test_a_broken_set_up(recorded, name, content, cause):
    before = recorded.baselines()
    recorded.write(name, content)
    recorded.fails(cause)
    recorded.fails(cause, arguments=["--snapshot-update"])
    assert recorded.baselines() == before


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (model.py, line"),
        ("sys.exit(0)", "raised SystemExit"),
        ("__import__('pytest').skip('no GPU')", "raised Skipped"),
        ("os._exit(0)", "crashed: its process died (exit status 0)"),
        ("os.kill(os.getpid(), 9)", "crashed: its process died (signal 9"),
        ("time.sleep(600)", "hung: no answer within the time limit of 3 s"),
        ("return [[1, 2, 3, float('nan')]]", "returned NaN"),
        ("return [[1, 2, 3, 4, None]]", "returned NaN"),
        ("return [[1, 2, 3]]", "returned the wrong shape, (1, 3)"),
        ("return [[]]", "returned the wrong shape"),
        ("return {}", "returned the wrong shape or type"),
        ("return 0", "returned the wrong shape"),
        ("return [[30, 30, 10, 10]]", "returned a box of negative size"),
        ("return np.zeros((50_001, 4))", "returned 50,001 boxes; the limit is 50,000"),
    ],
)
def test_a_faulty_detector_is_never_taken_to_have_found_no_face(project, fault, cause):
    project.config("[gate]\ntime_limit = 3" * ("sleep" in fault), distortions="resolution = [50]")
    project.model(f"if image.shape[1] == 62: {fault}")
    result = project.fails(f"on image 3.png at resolution 50: {cause}", arguments=["--snapshot-update"])
    result.assert_outcomes(passed=2, failed=2)
    assert [row["verdict"] for row in project.results()["levels"]] == ["recorded", "error"]
    assert not any("resolution" in name for name in project.baselines())


def test_a_detector_that_kills_its_worker(recorded):
    before = recorded.baselines()
    recorded.config(distortions="jpeg = [90, 40]\nresolution = [50, 100]")
    recorded.model("if image.shape[1] == 62: os.kill(os.getppid(), 9)")
    recorded.fails(
        "on image 3.png at resolution 50: worker", "crashed", arguments=["-n2", "--snapshot-update"]
    )
    assert not any("resolution" in name for name in recorded.baselines())
    assert recorded.baselines().keys() == before.keys()
    assert recorded.results()["curves"][-1]["verdict"] == "error"


def test_an_edit_that_keeps_the_files_size_and_time(project):
    project.model("boxes = boxes[0:]")
    project.record()
    py_compile.compile("model.py")
    before = os.stat("model.py")
    project.model("boxes = boxes[1:]")
    os.utime("model.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    project.fails("regressed")


def test_missing_weights(project):
    project.config(detector='[detectors.net]\nkind = "yunet"\nweights = "gone.onnx"')
    project.fails("gone.onnx", arguments=["--snapshot-update"]).assert_outcomes(failed=5)


def test_the_plugin_switched_off(recorded):
    result = recorded.run("-p", "no:facegate")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*plugin is switched off*"])


def test_a_config_that_no_test_module_uses(recorded):
    recorded.write("test_gate.py", "def test_something_else(): assert 1")
    result = recorded.run("--facegate-config=facegate.toml")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*the gate did not run*"])


def test_other_naming_rules_still_collect_the_gate(recorded):
    recorded.run("-o", "python_classes=Describe", "-o", "python_functions=it_").assert_outcomes(passed=5)


def test_a_run_that_stops_early_does_not_report_a_pass(recorded):
    recorded.write(
        "conftest.py",
        "import pytest\ndef pytest_runtest_setup(item):\n    if '90' in item.name: pytest.exit('', 0)",
    )
    recorded.fails("The run stopped early: 1 of its level tests did not run")
    assert recorded.cli("report", "facegate-report").exit_code == 1
