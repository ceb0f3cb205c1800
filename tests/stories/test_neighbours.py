"""The gate lives beside a project's own tests, fixtures and plugins."""

import pytest

UNIT_TESTS = """
import cv2
def test_unit(numbers): assert numbers == [1]
def test_threads(): assert cv2.getNumThreads() == THREADS
THREADS = cv2.getNumThreads()
"""
CONFTEST = """
import pytest
@pytest.fixture(scope="module")
def numbers(): yield [1]
"""


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_tests_before_and_after_the_gate_pass(project, workers):
    project.write("conftest.py", CONFTEST)
    for name in "test_a.py", "test_unit.py":
        project.write(name, UNIT_TESTS)
    project.record(workers).assert_outcomes(passed=10)
    project.run(workers).assert_outcomes(passed=10)
    project.model("boxes = []")
    project.fails(arguments=[workers]).assert_outcomes(passed=4, failed=6)


def test_two_configs_in_one_run(recorded):
    config = (
        (recorded.path / "facegate.toml")
        .read_text()
        .replace('"faces', '"../faces')
        .replace('"photos', '"../photos')
    )
    recorded.write("second/facegate.toml", config.replace("model:", "blind:"))
    recorded.write("second/blind.py", "def detect(image): 1 / 0")
    recorded.write("second/test_second.py", (recorded.path / "test_gate.py").read_text())
    recorded.run("-n2").assert_outcomes(passed=6, failed=6)
    assert recorded.verdicts() == {"pass"}


def test_without_the_tmpdir_plugin(recorded):
    recorded.run("-p", "no:tmpdir", "-p", "no:legacypath", "-p", "no:cacheprovider").assert_outcomes(passed=6)


def test_a_step_summary_in_a_folder_that_is_missing(recorded, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "gone/summary.md")
    assert recorded.run().ret == recorded.cli("run").exit_code == 0
    assert (recorded.path / "facegate-report/index.html").exists()


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_retry_mends_a_passing_error_and_not_a_regression(recorded, workers):
    recorded.model("if not os.path.exists('tried'): open('tried', 'w').close(); raise TimeoutError")
    result = recorded.pytester.runpytest_subprocess(workers, "--reruns=1")
    assert result.ret == 0
    assert result.parseoutcomes()["rerun"] >= 1
    assert recorded.verdicts() == recorded.verdicts("curves") == {"pass"}
    recorded.model("boxes = []")
    assert recorded.pytester.runpytest_subprocess(workers, "--reruns=1").ret == 1


def test_ctrl_c_while_plotting(recorded, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("facegate.evaluation.report.outputs.draw", interrupt)
    result = recorded.run()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert "Traceback" not in result.stdout.str() + result.stderr.str()


def test_a_fixture_that_changes_the_folder_does_not_change_the_advice(recorded):
    fixture = "@pytest.fixture(autouse=True)\ndef away(tmp_path, monkeypatch): monkeypatch.chdir(tmp_path)"
    recorded.write("conftest.py", f"import pytest\n{fixture}")
    recorded.model("boxes = boxes[1:]")
    recorded.fails("facegate show candidate clean 0 ")
