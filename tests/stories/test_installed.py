"""Installed from a wheel and from a git URL, in someone else's repository."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
PACKAGES = ("detectors", "distortions", "evaluation")
MODEL = """
from facegate.detectors.haar import Haar
haar = Haar(scale_factor=1.2).load()
def detect(image): return haar(image)[:{}]
"""


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_project_with_an_evaluation_package_of_its_own(tmp_path, origin):
    source, project, environment = tmp_path / "source", tmp_path / "project", tmp_path / "venv"
    (project / "evaluation").mkdir(parents=True)
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    variables["PYTHONPATH"] = str(REPOSITORY / "tests/startup")

    def run(*command, folder=project):
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)

    def succeed(*command, **options):
        result = run(*command, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    for name in PACKAGES:
        shutil.copytree(REPOSITORY / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(REPOSITORY / name, source)
    files = {
        path.relative_to(source) for name in PACKAGES for path in (source / name).rglob("*") if path.is_file()
    }

    # To need no network, it borrows the packages of this environment, but not its editable facegate.
    venv.create(environment, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "facegate" not in path.name and path.name != "__pycache__":
            (site / path.name).symlink_to(path)
    if origin == "wheel":
        succeed(sys.executable, "-m", "build", "--wheel", "--no-isolation", folder=source)
        (target,) = (source / "dist").glob("*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "."],
        ):
            succeed("git", *step, folder=source)
        target = f"git+{source.as_uri()}"
    python = environment / "bin/python"
    succeed(python, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", target)
    assert {file for file in files if not (site / "facegate" / file).exists()} == set()

    (project / "evaluation/__init__.py").touch()
    (project / "evaluation/model.py").write_text(MODEL.format("1"))
    succeed(environment / "bin/facegate", "init", "--call", "evaluation.model:detect")
    with (project / "facegate.toml").open("a") as config:
        config.write("[distortions]\njpeg = [90, 60]")
    gate = python, "-m", "pytest", "-n", "auto"
    succeed(*gate, "--snapshot-update")
    if origin == "git":  # it has installed the same files
        return
    for kept, status in ("1", 0), ("0", 1), ("None", 0):
        (project / "evaluation/model.py").write_text(MODEL.format(kept) + "#" * status)
        assert run(*gate).returncode == status
