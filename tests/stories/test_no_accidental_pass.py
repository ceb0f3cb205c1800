"""Whatever goes wrong, the gate fails and names the cause."""

import json
import os
import py_compile
from dataclasses import replace

import pytest
from PIL import Image

from facegate.distortions import DISTORTIONS
from facegate.evaluation.gate.run import run_gate


def test_no_baseline(project):
    project.fails("no baseline for candidate", "--snapshot-update").assert_outcomes(failed=6)
    assert project.verdicts() == project.verdicts("curves") == {"no_baseline"}


def test_a_level_that_the_baseline_lacks(recorded):
    recorded.config(distortions="jpeg = [90, 40, 10]")
    recorded.fails("lacks this level").assert_outcomes(passed=4, failed=3)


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
    recorded.fails("--accept REASON", arguments=["--snapshot-update"])
    recorded.record("--facegate-accept=The detections were lost")
    assert details.read_bytes() == packed


def test_a_baseline_with_windows_line_endings_is_not_damaged(recorded):
    curve = recorded.path / "baselines/candidate/jpeg.json"
    curve.write_bytes(curve.read_bytes().replace(b"\n", b"\r\n"))
    assert recorded.run().ret == 0


def test_a_newer_format_is_neither_read_nor_replaced(recorded):
    newer = json.dumps({"format": 3})
    recorded.write("baselines/candidate/jpeg.json", newer)
    recorded.fails("newer format 3")
    recorded.fails("newer format 3", arguments=["--snapshot-update", "--facegate-accept=anyway"])
    assert recorded.baselines()["candidate/jpeg.json"] == newer.encode()


@pytest.mark.parametrize("what", ["pixels", "fewer", "seed", "definition"])
def test_a_change_besides_the_detector(recorded, monkeypatch, what):
    if what == "pixels":
        for number in 2, 3:
            Image.new("RGB", (120 + number, 80)).save(f"photos/{number}.png")
    elif what == "fewer":
        recorded.photos(4)
    elif what == "seed":
        recorded.config("[gate]\nseed = 1")
    else:
        monkeypatch.setitem(DISTORTIONS, "jpeg", replace(DISTORTIONS["jpeg"], definition="another"))
    causes = {
        "pixels": "images changed (2.png and 3.png)",
        "fewer": "only 4 of the baseline's 6 images are left, and 80% are needed",
        "seed": "the seed changed from 0 to 1",
        "definition": "the definition of jpeg changed",
    }
    recorded.fails(causes[what], arguments=["-k", "jpeg"])
    assert recorded.verdicts() == recorded.verdicts("curves") == {"not_comparable"}
    before = recorded.baselines()
    recorded.fails("could not be compared with its old baseline", arguments=["--snapshot-update"])
    assert recorded.baselines() == before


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
        ("return [[], [], [], []]", "returned the wrong shape"),
        ("return {'status': 'ok'}", "returned the wrong shape or type"),
        ("return 0", "returned the wrong shape"),
        ("return [[30, 30, 10, 10]]", "returned a box of negative size"),
        ("return np.zeros((50_001, 4))", "returned 50,001 boxes; the limit is 50,000"),
    ],
)
def test_a_faulty_detector_is_never_taken_to_have_found_no_face(project, fault, cause):
    project.config("[gate]\ntime_limit = 3" * ("sleep" in fault), distortions="resolution = [50]")
    project.model(f"if image.shape[1] == 62: {fault}")
    result = project.fails(f"on image 3.png at resolution 50: {cause}", arguments=["--snapshot-update"])
    result.assert_outcomes(passed=2, failed=3)
    assert [row["verdict"] for row in project.results()["levels"]] == ["skipped", "error"]
    assert project.baselines() == {}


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
    project.fails("gone.onnx", arguments=["--snapshot-update"]).assert_outcomes(failed=6)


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
    recorded.run("-o", "python_classes=Describe", "-o", "python_functions=it_").assert_outcomes(passed=6)


def test_a_run_that_stops_early_does_not_report_a_pass(recorded):
    recorded.write(
        "conftest.py",
        "import pytest\ndef pytest_runtest_setup(item):\n    if '90' in item.name: pytest.exit('', 0)",
    )
    recorded.fails("1 selected level test of the gate did not run")
    assert recorded.cli("report", "facegate-report").exit_code == 1


SKIP = "pytest.importorskip('a_package_that_is_not_there')"
UNIT_TEST = "def test_unit(): assert 1 + 1 == 2"


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
@pytest.mark.parametrize("where", ["fixture", "mark", "module", "conftest"])
def test_a_skipped_gate_fails_and_the_other_tests_still_run(recorded, where, workers):
    gate = (recorded.path / "test_gate.py").read_text()
    (recorded.path / "test_gate.py").unlink()
    code = {
        "fixture": ("", f"@pytest.fixture(autouse=True)\ndef needs_it(): {SKIP}"),
        "mark": ("pytestmark = pytest.mark.skip", ""),
        "module": (SKIP, ""),
        "conftest": ("", SKIP),
    }
    module, conftest = code[where]
    recorded.write("faces/test_gate.py", f"import pytest\n{module}\n{gate}")
    recorded.write("faces/conftest.py", f"import pytest\n{conftest}")
    recorded.write("test_unit.py", UNIT_TEST)
    result = recorded.run(workers)
    assert (result.ret, result.parseoutcomes()["passed"]) == (1, 1)
    result.stdout.fnmatch_lines(["*gate did not run*"])
    assert recorded.run("-m", "not facegate").ret == 0


def test_an_expected_failure_does_not_pass(recorded):
    gate = (recorded.path / "test_gate.py").read_text()
    recorded.write("test_gate.py", f"import pytest\npytestmark = pytest.mark.xfail\n{gate}")
    recorded.model("boxes = []")
    recorded.fails("regressed")


def test_a_config_whose_gate_is_deselected(recorded):
    recorded.write("test_unit.py", UNIT_TEST)
    result = recorded.run("--facegate-config", "facegate.toml", "-k", "unit")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*the gate did not run*deselected*"])
    assert recorded.run("-o", "addopts=--facegate-config=facegate.toml", "-k", "unit").ret == 0


def test_a_level_or_detector_that_is_dropped_from_the_config(recorded):
    recorded.config(distortions="jpeg = [90]")
    recorded.fails("no longer checks candidate under jpeg 40")
    assert recorded.cli("run").exit_code == 1
    assert recorded.run("--facegate-shard=1/1").ret == 1
    recorded.config(detector='[detectors.other]\nkind = "python"\ncall = "model:detect"')
    recorded.record()
    recorded.fails("baselines/candidate/clean.json")


def test_the_report_command_passes_neither_a_part_nor_an_earlier_model(recorded):
    recorded.run("-k", "clean")
    assert "only 1 of the matrix's 3" in recorded.cli("report", "facegate-report", "-o", "again").output
    recorded.write("kept.txt", "3")
    recorded.model("boxes = boxes[: int(open('kept.txt').read())]")
    recorded.run()
    assert recorded.cli("report", "facegate-report", "-o", "again").exit_code == 0
    for change in (
        lambda: recorded.write("kept.txt", "0"),
        lambda: recorded.model("boxes = []"),
        lambda: recorded.config("[gate]\nseed = 1"),
    ):
        change()
        result = recorded.cli("report", "facegate-report", "-o", "again")
        assert result.exit_code == 1
        assert "Run the gate again" in result.output


def test_the_results_of_a_failed_run_are_false(recorded):
    assert run_gate("facegate.toml")
    recorded.model("boxes = []")
    with pytest.raises(AssertionError, match="failed"):
        assert run_gate("facegate.toml")


LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 4\n"


@pytest.mark.parametrize(
    "pattern", ["baselines/*/jpeg.json", "baselines/*/jpeg.*.xz", "photos/3.png", "*.csv", "*.bin"]
)
def test_a_git_lfs_pointer_is_named(recorded, pattern):
    recorded.write("weights.bin", "1")
    recorded.config(
        detector='[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = ["*.bin"]'
    )
    [path] = recorded.path.glob(pattern)
    path.write_text(LFS_POINTER)
    assert "damaged" not in recorded.fails("is a Git LFS pointer", "git lfs pull").stdout.str()


@pytest.mark.parametrize("name", ["baselines/candidate/jpeg.json", "faces.csv", "facegate.toml"])
def test_a_merge_conflict_is_named(recorded, name):
    first, second, *rest = (recorded.path / name).read_text().splitlines()
    recorded.write(
        name, "\n".join([first, "<<<<<<< HEAD", second, "=======", second, ">>>>>>> other", *rest])
    )
    assert "damaged" not in recorded.fails("unresolved merge conflict", "line 2").stdout.str()
