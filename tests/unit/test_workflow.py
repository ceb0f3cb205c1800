"""The workflow installs the same facegate elsewhere, or says why it cannot."""

import json
import subprocess
import sys
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement

from facegate.evaluation.cli.workflow import github_workflow
from facegate.evaluation.errors import FacegateError

COMMIT = "0123abcd" * 5
GIT = {"url": "https://example.org/facegate.git", "vcs_info": {"vcs": "git", "commit_id": COMMIT}}
WHEEL = {"url": "https://example.org/facegate.whl", "archive_info": {"hashes": {"sha256": "ab12"}}}
HAAR = '[detectors.a]\nkind = "haar"\n'
PYTHON = '[detectors.a]\nkind = "python"\ncall = "model:detect"\n'
APART = PYTHON + 'python = ".venv/bin/python"\n'
EXTRAS = {"onnx": "onnxruntime", "onnx-gpu": "onnxruntime-gpu", "video": "av", "dev": "ruff"}


class Written:
    def __init__(self, workflow):
        self.text, self.warnings = workflow.text, " ".join(workflow.warnings)
        self.job = yaml.safe_load(self.text)["jobs"]["gate"]
        self.address = self.job["env"]["FACEGATE_ADDRESS"]
        self.scripts = [step["run"] for step in self.job["steps"] if "run" in step]
        self.commands = "".join(self.scripts).splitlines()


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write(config=HAAR, origin=GIT, installed=(), files=None):
        folder = tmp_path / "facegate-1.dist-info"
        folder.mkdir(exist_ok=True)
        lines = ["Name: facegate", "Requires-Dist: numpy"]
        for extra, package in EXTRAS.items():
            lines += [f"Provides-Extra: {extra}", f'Requires-Dist: {package}; extra == "{extra}"']
        (folder / "METADATA").write_text("\n".join(lines))
        if origin:
            (folder / "direct_url.json").write_text(json.dumps(origin))

        def distribution(name):
            if name not in ("facegate", *installed):
                raise metadata.PackageNotFoundError(name)
            return metadata.Distribution.at(folder)

        for name, text in {"facegate.toml": config, **(files or {})}.items():
            (tmp_path / name).write_text(text)
        with monkeypatch.context() as patch:
            patch.setattr(metadata, "distribution", distribution)
            return Written(github_workflow(tmp_path / "facegate.toml"))

    return write


@pytest.mark.parametrize(
    ("origin", "address"),
    [
        (GIT, f"git+https://example.org/facegate.git@{COMMIT}"),
        (GIT | {"subdirectory": "a b"}, f"git+https://example.org/facegate.git@{COMMIT}#subdirectory=a%20b"),
        (WHEEL, "https://example.org/facegate.whl#sha256=ab12"),
        (
            {"url": 'https://example.org/${{ x }}"`y`.zip', "archive_info": {}},
            "https://example.org/%24%7B%7B%20x%20%7D%7D%22%60y%60.zip",
        ),
    ],
)
def test_it_installs_from_the_same_address(write, origin, address):
    written = write(origin=origin)
    assert written.address == Requirement(f"facegate @ {written.address}").url == address
    assert '"$RUNNER_TEMP/facegate/bin/pip" install "facegate @ $FACEGATE_ADDRESS"' in written.commands
    assert written.warnings == ""


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:hush@example.org:8443/f.git", "https://example.org:8443/f.git"),
        ("https://hush@example.org/f.git", "https://example.org/f.git"),
        ("https://${hush}@example.org/f.git", "https://example.org/f.git"),
        ("https://example.org/f.git?token=hush", "https://example.org/f.git"),
        ("ssh://git:hush@example.org/f.git", "ssh://git@example.org/f.git"),
    ],
)
def test_credentials_are_left_out(write, url, kept):
    written = write(origin=GIT | {"url": url})
    assert written.address == f"git+{kept}@{COMMIT}"
    assert "hush" not in written.text + written.warnings
    assert "no credentials" in written.warnings


@pytest.mark.skipif(sys.platform == "win32", reason="the step is a shell script")
@pytest.mark.parametrize(
    "origin",
    [None, {"url": "file:///src/mine", "dir_info": {"editable": True}}, GIT | {"url": "file:///src/mine"}],
)
def test_without_an_address_the_first_step_fails_and_says_why(write, origin):
    written = write(origin=origin)
    assert "FACEGATE_ADDRESS" in written.warnings
    assert "/src/mine" not in written.text
    variables = {"FACEGATE_ADDRESS": written.address, "PATH": "/nowhere"}
    step = subprocess.run(
        ["/bin/sh", "-ec", written.scripts[0]], env=variables, capture_output=True, text=True
    )
    assert (step.returncode, step.stderr) == (1, "")
    assert step.stdout.startswith("::error::There is no address")


@pytest.mark.parametrize(
    ("config", "installed", "package"),
    [
        (HAAR, ["av", "ruff"], "facegate[video]"),
        (HAAR, ["onnxruntime-gpu"], "facegate[onnx]"),
        (HAAR + "[distortions]\nh264 = [30]", [], "facegate[video]"),
        (HAAR + "[distortions.door]\nchain = { h264 = [30] }", ["onnxruntime"], "facegate[onnx,video]"),
        ('[detectors.a]\nkind = "onnx"', [], "facegate[onnx]"),
        ('[detectors.a]\nkind = "scrfd"', [], "facegate[insightface,onnx]"),
        ('[detectors.a]\nkind = "mtcnn"\nruntime = "mxnet"', [], "facegate"),
        ('[detectors.a]\nkind = "yunet"\nruntime = "opencv"', [], "facegate"),
        ("distortions = 1\n[detectors]\na = 2\nb = { kind = [] }", [], "facegate"),
    ],
)
def test_it_has_the_extras_that_are_installed_or_needed(write, config, installed, package):
    text = write(config, installed=installed).text
    assert f'install "{package} @ ' in text
    assert ("install --no-deps mxnet" in text) == ("mxnet" in config)


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({"requirements.txt": "torch", "pyproject.toml": "[project]"}, ["-r requirements.txt"]),
        ({"pyproject.toml": '[project]\nname = "model"'}, ["."]),
        ({"pyproject.toml": "[tool.ruff]"}, []),
        ({}, []),
    ],
)
def test_the_model_gets_its_own_environment_from_a_file_that_exists(write, files, installs):
    written = write(APART, files=files)
    prefix = ".venv/bin/pip install "
    assert [line.removeprefix(prefix) for line in written.commands if line.startswith(prefix)] == installs
    assert ("python -m venv .venv" in written.commands) == bool(installs)
    assert ("does not make .venv/bin/python" in written.warnings) == (not installs)
    assert written.commands[-2:] == [
        '"$RUNNER_TEMP/facegate/bin/facegate" run --quick',
        '"$RUNNER_TEMP/facegate/bin/facegate" run --no-cache',
    ]


@pytest.mark.parametrize("config", [PYTHON, APART + '[distortions.fog]\ncall = "camera:fog"'])
def test_code_that_runs_in_facegates_interpreter_is_installed_beside_it(write, config):
    assert write(config, files={"requirements.txt": "torch"}).commands[-5:-1] == [
        'python -m venv ".venv"',
        '".venv/bin/pip" install "facegate @ $FACEGATE_ADDRESS"',
        ".venv/bin/pip install -r requirements.txt",
        '".venv/bin/facegate" run --quick',
    ]


@pytest.mark.parametrize(
    ("line", "warned"),
    [("facegate", True), ("FaceGate[onnx]>=0.1", True), ("facegate[onnx] @ x", False), ("facegate-x", False)],
)
def test_a_bare_name_among_the_projects_dependencies_is_pointed_out(write, line, warned):
    assert ("stranger" in write(files={"requirements.txt": f"numpy\n{line}\n"}).warnings) == warned


def test_it_fetches_large_files_and_keeps_the_downloads(write):
    steps = [
        (step["uses"].partition("@")[0], step["with"]) for step in write().job["steps"] if "uses" in step
    ]
    assert dict(steps)["actions/checkout"]["lfs"] is True
    kept = [action for action, inputs in steps if inputs.get("path") == ".facegate-cache/assets"]
    assert kept == ["actions/cache/restore", "actions/cache/save"]


def test_it_names_no_branch(write):
    written = write()
    assert yaml.safe_load(written.text)[True] == {"pull_request": None, "push": None}  # YAML reads `on` so
    assert "github.ref_name == github.event.repository.default_branch" in written.job["if"]


@pytest.mark.parametrize(
    ("python", "made"),
    [(".venv/Scripts/python.exe", ".venv"), ("my env/bin/python", "'my env'"), ("/opt/env/bin/python", None)],
)
def test_it_makes_the_environment_that_the_config_names(write, python, made):
    written = write(f'{PYTHON}python = "{python}"', files={"requirements.txt": "torch"})
    assert f"python -m venv {made or '.venv'}" in written.commands
    assert ("does not make" in written.warnings) == (made is None)


def test_a_config_that_is_not_toml_is_named(write):
    with pytest.raises(FacegateError, match=r"facegate\.toml: not valid TOML"):
        write("[detectors")
