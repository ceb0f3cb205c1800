"""A model in an environment of its own, and what facegate leaves of the one that it is installed in."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from facegate.detectors import DetectorError
from facegate.detectors.python import Python
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.runners.interpreter import find_interpreter

NUMPY_ONLY = """
import importlib.util, os, sys
import numpy as np

assert importlib.util.find_spec("facegate") is None and importlib.util.find_spec("messages") is None
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

class Model:
    def __init__(self, kept): self.kept = kept

    def find(self, image):
        green = image[..., 1].astype(int) - image[..., 0] > 60
        boxes = []
        for start in (0, 41, 79):
            ys, xs = np.nonzero(green[:, start : start + 38])
            boxes.append([start + xs.min(), ys.min(), start + xs.max() + 1, ys.max() + 1])
        return boxes[: self.kept], np.ones(self.kept)
"""
DETECTOR = """
[detectors.candidate]
kind = "python"
call = "own:Model.find"
files = []
params.kept = {}
python = "{}"
"""


def environment(folder, *, with_numpy=True):
    """It borrows this environment's numpy, and has nothing else."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for path in Path(np.__file__).parents[1].glob("numpy*") if with_numpy else ():
        (site / path.name).symlink_to(path)
    return site


def test_a_model_on_another_python_with_another_numpy(project, monkeypatch):
    if not (python := os.environ.get("FACEGATE_OTHER_PYTHON")):
        pytest.skip("FACEGATE_OTHER_PYTHON is not set")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    project.write("own.py", NUMPY_ONLY)
    project.config(detector=DETECTOR.format(3, python))
    project.record("-n2")
    assert json.loads(project.baselines()["candidate/clean.json"])["levels"][0]["recall"] == 1
    theirs = subprocess.check_output([python, "-c", "import numpy; print(numpy.__version__)"], text=True)
    assert theirs.strip() != np.__version__
    assert project.run("-n2").ret == 0
    project.config(detector=DETECTOR.format(2, python))
    project.fails("regressed", arguments=["-n2"])


def test_init_finds_the_environment_and_the_cache_follows_its_packages(project):
    site = environment(project.path / ".venv")
    project.write("own.py", NUMPY_ONLY.replace("kept): self", "kept=3): self"))
    (project.path / "facegate.toml").unlink()
    project.cli("init", "--call", "own:Model.find", "--labels", "faces.csv", "--images", "photos")
    assert 'python = ".venv/bin/python"' in (project.path / "facegate.toml").read_text()

    project.config(detector=DETECTOR.format(3, ".venv/bin/python"))
    assert [run_gate("facegate.toml", update=True, workers=1).inferences for _ in range(2)] == [18, 6]
    project.write(site / "fresh-1.0.dist-info/METADATA", "Name: fresh\nVersion: 1.0\n")
    assert run_gate("facegate.toml", workers=1).inferences == 18


@pytest.mark.parametrize(
    "python",
    [".venv/Scripts/python.exe", r".venv\\Scripts\\python", ".venv/python.exe", "C:/envs/faces/python.exe"],
)
def test_a_config_from_windows_finds_the_environment_here(project, python):
    environment(project.path / ".venv")
    project.write("own.py", NUMPY_ONLY)
    project.config(detector=DETECTOR.format(3, python), distortions='clean = "default"')
    assert run_gate("facegate.toml", update=True, workers=1)


def test_a_config_from_linux_finds_windows_layout_but_no_other_version(project):
    def find(python):
        settings = Python.model_validate({"call": "a:b", "python": python}, context={"root": project.path})
        return find_interpreter(settings, project.path).relative_to(project.path).as_posix()

    for name in "env/Scripts/python.exe", ".venv/bin/python":
        project.write(name, "")
        (project.path / name).chmod(0o755)
    assert find("env/bin/python") == "env/Scripts/python.exe"
    for python in ".venv/bin/python3.9", "other/Scripts/python.exe", "/gone/bin/python":
        with pytest.raises(DetectorError, match=f"names '{python}'"):
            find(python)


def test_after_init_the_projects_own_pytest_works_without_facegate(project):
    site = environment(project.path / ".venv")
    for pattern in "pytest", "pytest-*", "_pytest", "pluggy*", "iniconfig", "packaging", "pygments", "py.py":
        for path in Path(pytest.__file__).parents[1].glob(pattern):
            (site / path.name).symlink_to(path)
    (project.path / "test_gate.py").unlink()
    project.write("test_own.py", "def test_own(): pass")
    assert "gate with `facegate run`" in project.cli("init").output
    own = project.pytester.run(".venv/bin/python", "-m", "pytest")
    own.assert_outcomes(passed=1, skipped=1)
    project.fails("has no baseline")


def test_in_our_interpreter_a_detector_imports_what_we_can(project, monkeypatch):
    """Also through an entry of sys.path that is no path, as an editable install has."""
    monkeypatch.setattr("sys.path", [*sys.path, "no path"])
    project.model("import facegate.distortions; assert 'no path' in sys.path")
    assert run_gate("facegate.toml", update=True, workers=1)


@pytest.mark.parametrize(
    ("python", "cause"), [("bare/bin/python", "needs numpy"), ("gone/python", "no such program")]
)
def test_an_environment_that_cannot_run_it(project, python, cause):
    environment(project.path / "bare", with_numpy=False)
    project.config(detector=DETECTOR.format(3, python))
    project.fails(cause)


def test_a_plain_install_asks_for_no_onnxruntime():
    """So pip has no reason to put one over a build for CUDA or OpenVINO."""
    wanted, waiting = set(), ["facegate"]
    while waiting:
        for requirement in map(Requirement, metadata.requires(waiting.pop()) or []):
            if requirement.name not in wanted and (
                not requirement.marker or requirement.marker.evaluate({"extra": ""})
            ):
                wanted.add(requirement.name)
                waiting.append(requirement.name)
    assert {"numpy", "protobuf"} <= wanted
    assert not [name for name in wanted if "onnxruntime" in name]


def command(project, *arguments, broken):
    """Runs facegate where importing a module raises an error."""
    module, error = broken
    project.write(f"broken/{module}.py", f"raise ImportError({error!r})")
    return subprocess.run(
        [sys.executable, "-c", "from facegate.evaluation.cli import main; main()", *arguments],
        env=os.environ | {"PYTHONPATH": str(project.path / "broken")},
        capture_output=True,
        text=True,
        check=False,
    )


def test_without_onnxruntime_the_demo_runs_and_an_onnx_model_names_the_extra(project, assets):
    broken = "onnxruntime", "No module named 'onnxruntime'"
    project.config(
        dataset='[dataset]\nformat = "demo"', detector='[detectors.a]\nkind = "haar"\nscale_factor = 1.3'
    )
    assert command(project, "record", broken=broken).returncode == 0
    project.config(detector='[detectors.a]\nkind = "yunet"')
    assert "the extra `onnx`" in command(project, "record", broken=broken).stdout


def test_a_missing_libgl_gives_its_remedy(project):
    result = command(project, "run", broken=("cv2", "libGL.so.1: cannot open shared object file"))
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "apt-get install libgl1" in line


def test_a_users_choice_on_telemetry_stands(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    code = "import os, facegate.detectors; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"


BATCHED = '[detectors.candidate]\nkind = "python"\ncall = "batched:detect"\nbatch = 4'


def test_batches_give_the_same_detections(recorded):
    code = "import model\ndef detect(images):\n    print(len(images), file=open('sizes', 'a'))\n"
    recorded.write("batched.py", code + "    return [model.detect(image) for image in images]")
    recorded.config(detector=BATCHED)
    results = run_gate("facegate.toml", workers=1)
    assert [level.metrics for level in results.levels] == [level.baseline for level in results.levels]
    sizes = [int(size) for size in Path("sizes").read_text().split()]
    assert (results.inferences, sum(sizes), max(sizes)) == (18, 18, 4)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "[1 / (image.shape[1] - 122) and None for image in images]",
            "on image 2.png at clean 0: raised Zero",
        ),
        ("[None] * (1 // (len(images) == 1))", "on the batch of 0.png, 1.png, 2.png and 3.png at clean 0"),
        ("[None]", "returned 1 results for 4 images"),
    ],
)
def test_an_error_in_a_batch_names_its_image(project, code, cause):
    project.write("batched.py", f"def detect(images): return {code}")
    project.config(detector=BATCHED)
    project.fails(cause)


def test_a_first_recording_that_finds_no_face_needs_a_reason(project):
    project.model("boxes = [[top, right, bottom, left] for left, top, right, bottom, _ in boxes]")
    project.fails('boxes = "trbl"', arguments=["--snapshot-update"])
    assert 'set boxes = "trbl"' in project.cli("check").output
    table = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nboxes = "{}"'
    project.config(detector=table.format("xywh"))
    project.fails("finds no face on clean images", arguments=["--snapshot-update"])
    assert project.baselines() == {}
    assert project.cli("record", "--accept", "It is a placeholder").exit_code == 0
    project.config(detector=table.format("trbl"))
    assert run_gate("facegate.toml", workers=1).levels[0].metrics["recall"] == 1
