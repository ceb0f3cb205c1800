"""A small project, as a user would have it: green squares for faces, and a model that finds them."""

import json
import shutil
from dataclasses import astuple
from functools import partial

import bs4  # noqa: F401
import jinja2
import numpy as np
import pytest
import scipy.special  # noqa: F401
from PIL import Image

# pytester forgets the modules that an in-process run imports, and extension modules cannot load twice.
import facegate.evaluation.plugin.controller
import facegate.evaluation.plugin.suite  # noqa: F401
from facegate.evaluation.cli import main
from facegate.evaluation.report import outputs, page

MODEL = """
import os, sys, time
import cv2, numpy as np

def find(image):
    green = (image[..., 1].astype(int) - image[..., 0] > 60).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(green)[2][1:]
    return [[x, y, x + w, y + h, area / 1000] for x, y, w, h, area in stats.tolist() if area > 30]

def detect(image):
    boxes = find(image)
    {change}
    return boxes
"""
GATE = "from facegate.evaluation.plugin.suite import TestFaceGate\n"
DATASET = '[dataset]\nformat = "csv"\nlabels = "faces.csv"\nimages = "photos"\n'
DETECTOR = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\n'


class Project:
    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path
        self.apart = False
        pytester.makepyfile(test_gate=GATE)
        self.photos(6)
        self.model()
        self.config()

    def photos(self, count):
        """Each has three faces. Photo n is 120 + n pixels wide, by which a model can tell it."""
        (self.path / "photos").mkdir(exist_ok=True)
        rows = ["image,x1,y1,x2,y2,site"]
        for number in range(count):
            image = np.random.default_rng(number).integers(60, 90, (80, 120 + number, 3), np.uint8)
            for face, side in enumerate((16, 22, 28)):
                x, y = 6 + 38 * face, 8 + (7 * number + 11 * face) % 40
                image[y : y + side, x : x + side] = (40, 220, 40)
                rows.append(f"{number}.png,{x},{y},{x + side},{y + side},{'indoors' if face else 'outdoors'}")
            Image.fromarray(image).save(self.path / f"photos/{number}.png")
        self.write("faces.csv", "\n".join(rows) + "\n")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def model(self, change="pass"):
        self.write("model.py", MODEL.format(change=change))

    def config(self, rest="", *, detector=DETECTOR, distortions="jpeg = [90, 40]", dataset=DATASET):
        self.write("facegate.toml", f"{dataset}\n{detector}\n[distortions]\n{distortions}\n\n{rest}\n")

    def run(self, *arguments):
        """In this process, unless the test wants it `apart` or the workers may be elsewhere."""
        apart = self.apart or "--tx" in arguments
        return (self.pytester.runpytest_subprocess if apart else self.pytester.runpytest)(*arguments)

    def record(self, *arguments):
        result = self.run("--snapshot-update", *arguments)
        assert result.ret == 0
        return result

    def cli(self, *arguments):
        from click.testing import CliRunner

        return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)

    def results(self, folder="facegate-report"):
        return json.loads((self.path / folder / "results.json").read_text(encoding="utf-8"))

    def verdicts(self, part="levels"):
        return {row["verdict"] for row in self.results()[part]}

    def baselines(self):
        folder = self.path / "baselines"
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }

    def fails(self, *phrases, arguments=()):
        """Run the gate, which must fail with these words and no traceback, and say so in its report."""
        result = self.run(*arguments)
        output = "\n".join(result.outlines + result.errlines)
        assert result.ret != 0
        assert [phrase for phrase in phrases if phrase not in output] == []
        assert "Traceback" not in output
        assert "evaluation/gate" not in output
        assert "## facegate: Failed" in (self.path / "facegate-report/summary.md").read_text(encoding="utf-8")
        return result


def outline(value):
    """All of a figure but its numbers, of which only the kind is kept."""
    if isinstance(value, tuple | list):
        return tuple(map(outline, value))
    if isinstance(value, float):
        return repr(float(np.sign(value) if np.isfinite(value) else value))
    return value


@pytest.fixture(scope="session")
def _kept(tmp_path_factory):
    return {}, jinja2.FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture(autouse=True)
def _nothing_is_drawn_twice(_kept, request, monkeypatch):
    """The stories write hundreds of reports. Only those that look at them need each figure's own numbers."""
    (drawn, compiled), draw = _kept, outputs.draw
    looks = request.path.stem in ("test_report", "test_page", "test_answers")

    def draw_once(figure, styles):
        key = repr((figure if looks else outline(astuple(figure)), styles))
        if key not in drawn:
            drawn[key] = draw(figure, styles)
        return drawn[key]

    monkeypatch.setattr(outputs, "draw", draw_once)
    monkeypatch.setattr(page, "Environment", partial(jinja2.Environment, bytecode_cache=compiled))


@pytest.fixture
def project(pytester, monkeypatch):
    # Python would not notice a distortion rewritten within the second at the same length.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    for name in "PYTEST_XDIST_WORKER", "PYTEST_XDIST_WORKER_COUNT":  # or syrupy would delete nothing
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:unraisableexception -p no:hypothesispytest")  # slow to end
    return Project(pytester)


@pytest.fixture(scope="session")
def record_once(tmp_path_factory):
    """The same project always records the same files, so only the first test that has it records them."""
    recordings = tmp_path_factory.mktemp("recordings")

    def record(project, name):
        if not (recordings / name).exists():
            project.record("--facegate-no-cache")
            for folder in "baselines", "facegate-report":
                shutil.copytree(project.path / folder, recordings / name / folder)
        shutil.copytree(recordings / name, project.path, dirs_exist_ok=True)
        return project

    return record


@pytest.fixture
def recorded(project, record_once):
    return record_once(project, "small")
