"""What the report says, and that users' names stay text in it."""

import csv
import json
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

import pytest

from facegate.evaluation.gate.results import read_results
from facegate.evaluation.report.figures import sensitivity_figure
from facegate.evaluation.report.overview import Overview

LOSES_THE_SMALL_FACE = "boxes = [box for box in boxes if box[0] > image.shape[1] / 4 or image.shape[0] > 50]"


@pytest.fixture
def regressed(project):
    project.config(distortions="resolution = [41, 51, 76]\njpeg = [40]")
    project.record()
    project.model(LOSES_THE_SMALL_FACE + " + [[40, 1, 48, 6, 0.01]] * (image.shape[0] < 50)")
    project.fails()
    return project


def test_the_verdict_is_a_sentence_and_the_loss_is_seen_in_its_group(regressed, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "step.md")
    regressed.write("step.md", "earlier\n")
    regressed.fails("candidate regressed under resolution, from 51% down.", "module model: changed")
    summary = (regressed.path / "facegate-report/summary.md").read_text()
    assert (regressed.path / "step.md").read_text() == "earlier\n" + summary
    assert "| candidate | resolution | regressed | 100.0% | 77.8% | −22.2 | 0.00 → 0.67 |" in summary
    groups = {group["value"]: group for group in regressed.results()["curves"][1]["groups"]}
    assert groups["outdoors"]["recall"] < groups["outdoors"]["baseline"]
    assert groups["indoors"]["recall"] == groups["indoors"]["baseline"]


def breaking_points(project):
    rows = list(
        csv.DictReader((project.path / "facegate-report/tables/summary.csv").read_text().splitlines())
    )
    return rows[1]["Breaks at"], rows[1]["Baseline broke at"]


def test_both_models_break_at_half_of_the_baselines_clean_recall(project):
    project.config(distortions="resolution = [11, 41, 51, 76]")
    project.record()
    project.model("boxes = boxes * (image.shape[0] > 50)")
    assert "Half of the faces are now gone at 51%" in " ".join(project.fails().stdout.str().split())
    assert breaking_points(project) == ("51", "11")
    project.model("boxes = boxes[:1]")  # held to its own clean recall, it would seem to last as long
    project.fails()
    assert breaking_points(project) == ("76", "11")


def test_identical_detections_break_alike_after_a_partial_update(project):
    project.config(distortions="resolution = [11, 41, 51]")
    project.model("boxes = boxes[:1]")
    project.record()
    project.model("boxes = boxes[: 3 if image.shape[0] == 80 else 1]")
    project.run()
    now, before = breaking_points(project)
    assert now == before


@pytest.mark.parametrize("detectors", [1, 5])
def test_the_terminal_stays_short_when_every_level_fails(project, detectors):
    project.write("test_unit.py", "def test_unit(): assert 1 == 2")
    tables = "".join(f'[detectors.m{n}]\nkind = "python"\ncall = "model:detect"\n' for n in range(detectors))
    levels = "".join(f"{name} = [1, 2, 3]\n" for name in ("jpeg", "uniform_noise", "occlusion", "box_blur"))
    project.config(detector=tables, distortions=levels + "rotation = [1, 2]")
    lines = project.run("--snapshot-update", "test_gate.py").outlines
    assert len(lines) <= 100
    assert [line for line in lines if line.startswith("Working range")]
    project.model("boxes = [[0, 0, 5, 5, 1]]")
    lines = project.fails(arguments=["--junitxml=junit.xml"]).outlines
    assert len(lines) <= 100
    assert all(
        f"m{n} regressed on clean images and under every distortion." in lines[-30:] for n in range(detectors)
    )
    assert "Failed:" in lines[-30:]
    assert [line for line in lines if line.startswith("FAILED")] == [
        "FAILED test_unit.py::test_unit - assert 1 == 2"
    ]
    assert not [line for line in lines if "snapshots" in line]
    assert f"{detectors * 22 + 1} failed" in lines[-1]
    assert "m0 under jpeg 3 regressed" in (project.path / "junit.xml").read_text()
    assert "m0 under jpeg 3 regressed" in project.run("-v", "-k", "m0").stdout.str()


def test_what_a_detector_printed_is_shown_with_its_error(recorded):
    recorded.model("print('CUDA says no'); 1 / 0")
    assert "CUDA says no" in recorded.pytester.runpytest_subprocess().stdout.str()


def test_a_level_is_crossed_only_on_the_metrics_that_failed(regressed):
    regressed.model(LOSES_THE_SMALL_FACE)
    regressed.fails()
    overview = Overview(read_results(regressed.path / "facegate-report/results.json"))
    panels = sensitivity_figure(overview, "resolution").panels
    crossed = {panel.y_label: [level for line in panel.series for level in line.failed] for panel in panels}
    assert (crossed["recall"], crossed["area precision"]) == ([41, 51], [])


def test_output_that_is_not_utf_8(recorded, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    recorded.model("print('✓')")
    recorded.config(detector='[detectors.candidate]\nkind = "python"\ncall = "model:detect"\ncolor = "bgr"')
    for arguments in ["run"], ["report", "facegate-report"], ["check"]:
        command = [sys.executable, "-c", "from facegate.evaluation.cli import main; main()", *arguments]
        result = subprocess.run(command, capture_output=True, check=False)
        assert result.returncode == 0
        assert b"rgb -> bgr" in result.stdout or arguments == ["check"]
    assert recorded.pytester.runpytest_subprocess().ret == 0


@pytest.mark.parametrize("folder", ["facegate-report", "."])
def test_the_report_keeps_itself_out_of_git_and_spares_other_files(recorded, folder):
    def untracked():
        return subprocess.check_output(
            ["git", "ls-files", "--others", "--exclude-standard"], text=True
        ).split()

    subprocess.run(["git", "init", "-q"], check=True)
    recorded.write("plots/mine.png", "")
    for _ in range(2):
        assert recorded.run(f"--facegate-report={folder}").ret == 0
    assert {"plots/mine.png", "model.py"} <= {*untracked()}
    assert not [name for name in untracked() if "index.html" in name or "jpeg.png" in name]


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.text += data


def test_hostile_names_stay_text_and_write_nothing_elsewhere(project):
    name = "=1+1|../../<script>x</script> $\\frac$ [a](b) \"onload='é'\x1b[2J"
    image, attribute = "=a|<script> $(x) 'q'.png", "@<script>|x"
    (project.path / "photos/0.png").rename(project.path / "photos" / image)
    labels = (project.path / "faces.csv").read_text().replace("\n0.png", f"\n{image}")
    project.write("faces.csv", labels.replace("site", attribute).replace("outdoors", "=cmd|<script>"))
    project.write("weather.py", "def same(image, level): return image")
    project.config(
        detector=f'[detectors.{json.dumps(name)}]\nkind = "python"\ncall = "model:detect"',
        distortions='"../<script>|" = {call = "weather:same", levels = [1, 2], unit = "<script>$x^$"}',
    )
    before = set(project.path.parent.rglob("*"))
    project.record()
    project.model("boxes = boxes * (image.shape[1] != 120)")
    project.fails(arguments=["--junitxml=facegate-report/junit.xml"])
    command = project.results()["levels"][1]["changes"][0]["command"]
    assert project.cli(*shlex.split(command)[1:]).exit_code == 0

    report = project.path / "facegate-report"
    new = {path for path in set(project.path.rglob("*")) - before if path.is_file()}
    assert {path.relative_to(project.path).parts[0] for path in new} <= {
        "baselines",
        "facegate-report",
        ".pytest_cache",
    }
    assert len(project.baselines()) == 5
    page = Tags((report / "index.html").read_text())
    assert (report / "index.html").read_text().count("<script") == 1
    assert "onload" not in page.names
    assert all(text in page.text for text in (name, image, attribute))
    for path in [*report.rglob("*.svg"), report / "junit.xml"]:
        assert not [element for element in ElementTree.parse(path).iter() if element.tag.endswith("}script")]
    for path in report.rglob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    summary = (report / "summary.md").read_text()
    assert not [mark for mark in ("<script", "[a](b)", "\x1b") if mark in summary]
    table = summary.split("###")[1].splitlines()
    assert len({line.replace("\\|", "").count("|") for line in table if line.startswith("|")}) == 1
