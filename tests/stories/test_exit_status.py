"""What nobody foresaw never ends with 1, which says that the gate did not pass."""

import subprocess
import sys

import pytest

from facegate.evaluation import cli
from facegate.evaluation.cli import gating


def raising(error):
    def call(*arguments, **options):
        raise error

    return call


@pytest.mark.parametrize(
    ("error", "status"),
    [(TypeError("odd"), 3), (EOFError(), 3), (SystemExit(0), 3), (KeyboardInterrupt(), 130), (OSError(), 1)],
)
def test_a_run_that_dies_is_no_verdict_and_leaves_no_earlier_pass(recorded, monkeypatch, error, status):
    monkeypatch.setattr(gating, "run", raising(error))
    result = recorded.cli("run")
    assert result.exit_code == status
    assert ("Traceback" in result.output) == (status == 3)
    assert not list(recorded.path.glob("facegate-report/**/[!.]*.*"))


@pytest.mark.parametrize("arguments", [["--help"], ["score"], ["compare", "a", "b"]])
def test_a_package_that_cannot_be_imported(project, monkeypatch, arguments):
    monkeypatch.setattr(cli, "import_opencv", raising(ImportError("odd")))
    assert project.cli(*arguments).exit_code == 3


def test_a_reader_that_closes_the_pipe(recorded):
    command = [
        sys.executable,
        "-c",
        "from facegate.evaluation.cli import main; main()",
        "report",
        "facegate-report",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_report_that_cannot_be_written_fails_and_is_no_worse_model(recorded):
    recorded.write("docs/plots/jpeg.png", "mine")
    assert recorded.cli("run", "--output=docs").exit_code == 1
    assert recorded.cli("compare", "candidate", "model:detect", "--output=docs").exit_code == 2
    assert [path.name for path in recorded.path.glob("docs/**/*.*")] == ["jpeg.png"]


@pytest.mark.parametrize("where", [".", "photos"])
def test_a_broken_config_here_or_above_is_named(recorded, monkeypatch, where):
    recorded.config("[gate]\ntolerence = 0.1")
    monkeypatch.chdir(where)
    for arguments in (
        ["report", recorded.path / "facegate-report"],
        ["compare", "candidate", "haar", "--images", recorded.path / "photos"],
        ["compare", "haar", "hog"],
    ):
        result = recorded.cli(*arguments)
        assert (result.exit_code, "tolerence" in result.output) == (
            2 if arguments[0] == "compare" else 1,
            True,
        )
    assert recorded.cli("check").exit_code == 1


def test_without_a_config_shards_merge_and_nothing_runs(recorded):
    (recorded.path / "facegate.toml").unlink()
    assert recorded.cli("report", "facegate-report").exit_code == 0
    assert recorded.cli("run").exit_code == 1
