"""Is it better, where does it work, and for whom: one answer, wherever it is read."""

import csv
import html
import re
import shlex

import pytest

from facegate.evaluation.config import load_config
from facegate.evaluation.errors import FacegateError
from facegate.evaluation.gate.measure import timing
from facegate.evaluation.gate.run import run_gate

BY_SIZE = "boxes.sort(key=lambda box: box[4]); "
ZOO = """
from model import find
def number(image): return image.shape[1] - 120
def by_size(image): return sorted(find(image), key=lambda box: box[4])
def old(image): return by_size(image)[number(image) % 9 == 0 :][: 3 - 2 * (image.mean() < 55)]
def new(image): return by_size(image)[number(image) % 9 == 1 :]
def weak(image): return old(image)[number(image) % 4 == 0 :]
"""


def read(project, name, folder="facegate-report"):
    return (project.path / folder / name).read_text(encoding="utf-8")


def table(project, name, folder="facegate-report"):
    return list(csv.DictReader(read(project, f"tables/{name}.csv", folder).splitlines()))


def words(text):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", text)).split())


def test_a_mixed_result_from_its_recording_to_its_acceptance(project):
    project.photos(50)
    project.write("faces.csv", re.sub(r"\n0\.png,82.*", "", (project.path / "faces.csv").read_text()))
    project.config(distortions="resolution = [41, 76]\njpeg = [90, 95]")
    (project.path / "facegate.toml").rename("my gate.toml")
    config = "--config=my gate.toml"
    project.model(BY_SIZE + "del boxes[:1]")
    output = project.cli("record", config).output
    assert re.search(r"resolution +41% to 100% +not tested past 41%", output)
    assert 'finds 0.0% of "site: outdoors" and 100.0% of "indoors"' in words(output)
    ends = [(row["distortion"], row["from"], row["to"]) for row in table(project, "range")]
    assert ends == [("resolution", "41", "100"), ("jpeg", "90", "95")]
    assert {(row["kind"], row["groups"][-8:]) for row in table(project, "faces")} == {
        ("never found", "outdoors")
    }
    sheet, [profile] = read(project, "range.html"), project.results()["profiles"]
    assert "<img" not in sheet
    for fact in (
        profile["identity"]["code"]["model"],
        "50 images with 149 faces",
        "0.02 false boxes",
        "41% to 100%",
    ):
        assert fact in sheet

    project.model(BY_SIZE + "boxes = boxes[: 2 if image.shape[0] < 40 else 3]")
    output = project.cli("run", config).output
    results, page = project.results(), read(project, "index.html")
    [release], [_, curve, _] = results["releases"], results["curves"]
    change, (low, high) = release["overall"]["change"], release["overall"]["interval"]
    assert change == pytest.approx(release["metrics"]["recall"] - release["baseline"]["recall"])
    assert release["lost"] == curve["lost"] == sum(level["lost"] for level in results["levels"]) == 49
    for text in output, read(project, "summary.md"), page:
        gain = f"better overall, by {100 * change:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
        assert f"candidate is {gain}, and worse under resolution" in words(text)
        assert f"49 lost and {release['gained']} gained" in words(text)
        assert "Cause" not in text
    assert [
        (row["image"], row["x1"]) for row in table(project, "faces") if row["kind"] == "not labelled"
    ] == [("0.png", "82.0")]
    assert "Faces lost: 49." in words(page)

    for shard in "12":
        project.cli("run", config, f"--shard={shard}/2", "-o", shard)
    project.cli("report", "1", "2", config, "-o", "merged")
    merged = project.results("merged")
    assert (merged["profiles"], merged["releases"]) == (results["profiles"], results["releases"])

    project.cli("record", config, "-o", "refused")
    assert "| jpeg | not recorded |" in read(project, "summary.md", "refused")
    commands = {html.unescape(command) for command in re.findall(r'class="command">(.*?)<', page)}
    assert {command.split()[1] for command in commands} == {"show", "record"}
    assert re.search(r"Look closer: facegate show .* resolution 41 ", output)
    for command in sorted(commands, reverse=True):
        assert project.cli(*shlex.split(command)[1:]).exit_code == 0, command


def test_three_models_without_labels_have_one_set_of_faces_and_a_pick(project, monkeypatch):
    monkeypatch.setattr(timing, "_MOST_SECONDS", 0)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    project.photos(40)
    project.write("zoo.py", ZOO)
    project.config(distortions="brightness = [30, 40, 45]", dataset='[dataset]\nimages = "photos"')
    output = project.cli("compare", "zoo:old", "zoo:new", "zoo:weak", "--config=facegate.toml").output
    results, page = project.results(), read(project, "index.html")
    assert "The pick is zoo:new" in output
    assert "unset" not in page
    figures = {
        name: [
            (level["images"], level["baseline"]) for level in results["levels"] if level["detector"] == name
        ]
        for name in ("zoo:new", "zoo:weak")
    }
    assert figures["zoo:new"] == figures["zoo:weak"]
    assert [profile["detector"] for profile in results["profiles"]] == ["zoo:old", "zoo:new", "zoo:weak"]
    assert results["releases"][1]["disputed"] == [10, 0]
    assert "only zoo:old finds 10 faces" in words(output)
    assert "Only zoo:old finds 10 of the disputed faces" in words(page)
    assert "6 of those 10 are shown" in words(page)
    assert len(set(re.findall(r'alt="only zoo:old in (\S+)"', page))) >= 6


def test_a_requirement_never_passes_for_want_of_evidence(project):
    def unmet(*rules, **settings):
        tables = "".join(f"[[gate.require]]\n{rule.replace(', ', chr(10))}\n" for rule in rules)
        project.config(tables, **{"distortions": 'clean = "default"'} | settings)
        results = run_gate("facegate.toml", workers=1)
        return "\n".join(line for level in results.levels for line in level.unmet or [level.message])

    recall, gap = 'metric = "recall", at_least = ', 'metric = "recall_gap", attribute = "Site", at_most = '
    sure = ", confidence = 0.95"
    others = [f'metric = "{name}", at_least = 0.99{sure}' for name in ("precision", "f1", "ap50", "area_iou")]
    others += [f'metric = "false_positives_per_image", at_most = 0.1{sure}', f"{gap}0.1{sure}"]
    lines = unmet(
        f"{recall}0.99", f"{recall}0.6{sure}", f"{gap}0", f"{recall}0.99{sure}", *others
    ).splitlines()
    assert len(lines) == 7
    assert lines[0].endswith("99% with 95% confidence; these images show only that it is at least 60.7%")
    assert "did you mean 'site'" in unmet(gap.replace("Site", "sit") + "0.1")
    by_height = gap.replace("Site", "face height") + "0.1"
    assert "has only one group" in unmet(by_height)
    assert "without labels" in unmet(by_height, dataset='[dataset]\nimages = "photos"')
    cropped = unmet(
        f"{gap}0.1", f'group = "site: outdoors", {recall}0.1{sure}', distortions="close_up = [100]"
    )
    assert cropped.count('no face of the group "site: outdoors" is in view') == 2
    project.model(BY_SIZE + "del boxes[0]")
    assert 'recall_gap is 100.0 points, from 0.0% in "site: outdoors"' in unmet(f"{gap}0.1")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('metric = "recall_gap", at_most = 0.1', "needs an attribute"),
        ('metric = "recall_gap", attribute = "site", at_most = 10', "from 0 to below 1"),
        ('metric = "recall_gap", attribute = "site", at_least = 0.1', "only at_most"),
        ('metric = "recall", attribute = "site", at_least = 0.1', "did you mean group"),
        ('metric = "recall", at_least = 0.1, confidence = 95', "confidence"),
        ('metric = "ms_per_image", at_most = 9, confidence = 0.9', "has no bound"),
    ],
)
def test_a_requirement_that_cannot_be_meant(project, rule, cause):
    project.config(f"[gate]\nrequire = [{{ {rule} }}]")
    with pytest.raises(FacegateError, match=cause):
        load_config("facegate.toml")
