"""init, check and show."""

import shutil
import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image

from facegate.evaluation.report import drawing


def test_init_starts_a_suite_on_ones_own_model_and_overwrites_nothing(project):
    for name in "facegate.toml", "test_gate.py":
        (project.path / name).unlink()
    arguments = ["init", "--call", "model:detect", "--labels", "faces.csv", "--images", "photos"]
    assert project.cli(*arguments).exit_code == 0
    project.record()
    written = (project.path / "facegate.toml").read_text()
    assert "kept facegate.toml" in project.cli("init").output
    assert (project.path / "facegate.toml").read_text() == written


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["checks"]\npython_files = "*_spec.py"'),
        ("pytest.ini", "[pytest]\ntestpaths = checks other\npython_files = *_spec.py"),
    ],
)
def test_init_puts_the_module_where_pytest_looks(project, name, settings):
    project.write(name, settings)
    project.write("checks/own_spec.py", "def test_own(): assert 1")
    assert "facegate_spec.py" in project.cli("init").output
    project.fails("no baseline")


def test_suites_in_subfolders_get_workflows_where_github_reads_them(project, monkeypatch):
    subprocess.run(["git", "init", "-q", "-b", "trunk"], check=True)
    project.write("requirements.txt", "numpy")
    folders = ["eval/faces [1]", "second", "."]
    for folder in folders * 2:
        project.write(f"{folder}/facegate-report/summary.md", "")
        monkeypatch.chdir(project.path / folder)
        assert project.cli("init", "--ci", "github").exit_code == 0
    names = ["facegate.yml", "facegate-second.yml", "facegate-top.yml"]
    assert {path.name for path in project.path.rglob("*.yml")} == set(names)
    for folder, name in zip(folders, names, strict=True):
        job = yaml.safe_load((project.path / ".github/workflows" / name).read_text())["jobs"]["gate"]
        assert job.get("defaults", {"run": {"working-directory": "."}})["run"]["working-directory"] == folder
        patterns = job["steps"][-1]["with"]["path"].splitlines()
        uploaded = [path for pattern in patterns for path in project.path.glob(pattern)]
        assert uploaded == [project.path / folder / "facegate-report/summary.md"]
        [script] = [step["run"] for step in job["steps"] if "Install the project" in step.get("name", "")]
        project.write(f"{folder}/.venv/bin/pip", '#!/bin/sh\ncat "$3"')
        (project.path / folder / ".venv/bin/pip").chmod(0o755)
        installed = subprocess.check_output(["sh", "-ec", f"python() {{ :; }}\n{script}"], cwd=folder)
        assert installed == b"numpy"


def test_the_workflow_uploads_nothing_that_holds_pixels(recorded):
    recorded.cli("init", "--ci", "github")
    recorded.model("boxes = []")
    recorded.run()
    recorded.cli("show", "candidate", "jpeg", "40", "1.png")
    workflow = (recorded.path / ".github/workflows/facegate.yml").read_text()
    uploaded = [
        path for pattern in workflow.split("path: |")[1].split() for path in recorded.path.glob(pattern)
    ]
    assert {"results.json", "summary.md", "jpeg.svg"} <= {path.name for path in uploaded}
    assert all(path.is_file() and b"data:image" not in path.read_bytes() for path in uploaded)
    assert not any(path.name == "index.html" or "cases" in path.parts for path in uploaded)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test_gate.py", ""),
        ("pytest.ini", "[pytest]\naddopts = -m 'not facegate'"),
        ("pytest.ini", "[pytest]\npython_files = *_spec.py"),
        ("conftest.py", "collect_ignore = ['test_gate.py']"),
    ],
)
def test_check_says_when_pytest_would_not_collect_the_gate(project, name, text):
    project.write(name, text)
    result = project.cli("check")
    assert result.exit_code == 1
    assert "would not collect the gate" in result.output


def test_run_and_record_ignore_the_projects_pytest_set_up(project):
    project.write("pytest.ini", "[pytest]\naddopts = --snapshot-update -m 'not facegate'")
    project.write("conftest.py", "raise SystemExit(0)")
    assert project.cli("run").exit_code == 1
    assert project.cli("record").exit_code == project.cli("run", "--no-cache", "-n", "1").exit_code == 0
    project.model("boxes = []")
    assert project.cli("run").exit_code == project.cli("record").exit_code == 1
    project.write("facegate.toml", "[dataset")
    assert project.cli("run").exit_code == 1
    assert "not valid TOML" in project.results()["problems"][0]


def test_check_finds_nothing_in_a_correct_set_up(project):
    result = project.cli("check")
    assert result.exit_code == 0
    assert "6 images, 18 faces" in result.output
    assert "18 of 18 faces found" in result.output
    assert "Estimated time" in result.output


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ("boxes = [[a, b, c - a, d - b] for a, b, c, d, _ in boxes]", 'set boxes = "xywh"'),
        ("boxes = [[b, a, d, c] for a, b, c, d, _ in boxes]", 'set boxes = "yxyx"'),
        ("boxes = np.reshape(boxes, (-1, 5))[:, :4] / (image.shape[1::-1] * 2)", "set normalized = true"),
        ("boxes = np.array(boxes) + np.random.rand()", "differ between two calls"),
        ("boxes = [[a + 3, b + 3, c - 3, d - 3] for a, b, c, d, _ in boxes]", "set box_scale = [0.73, 0.73]"),
        ("boxes = []", "finds none of the labelled faces"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_check_names_a_planted_mistake_and_no_other(project, change, advice):
    project.model(change)
    result = project.cli("check")
    assert result.exit_code == 1
    assert advice in result.output
    assert result.output.count("problem:") == 1


def test_the_command_in_a_failure_names_a_config_that_is_not_the_usual_one(recorded):
    (recorded.path / "facegate.toml").rename("other.toml")
    recorded.model("boxes = []")
    recorded.fails("facegate show --config other.toml candidate", arguments=["--facegate-config=other.toml"])
    assert recorded.cli(*recorded.results()["levels"][0]["changes"][0]["command"].split()[1:]).exit_code == 0


def test_show_draws_labels_old_and_new_boxes(recorded):
    recorded.model("boxes = [[100, 60, 115, 75]]")
    result = recorded.cli("show", "candidate", "jpeg", "40", "2.png")
    assert "baseline: 3 of 3 faces, 0 false" in result.output
    assert "now: 0 of 3 faces, 1 false" in result.output
    picture = np.asarray(Image.open(result.output.splitlines()[-1]))
    assert all((picture == colour).all(axis=2).any() for colour in (drawing.OLD, drawing.NEW))

    shutil.rmtree("baselines")
    assert (
        "baseline: none"
        in recorded.cli("show", "candidate", "jpeg", "7", "photos/2.png", "-o", "a.jpg").output
    )
    assert "did you mean 'jpeg'" in recorded.cli("show", "candidate", "jpg", "40", "2.png").output
