"""What the report says, and that users' names stay text in it."""

import csv
import json
import shlex
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

import pytest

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
    regressed.fails("candidate regressed under resolution from 51 down; at ", "module model: changed")
    summary = (regressed.path / "facegate-report/summary.md").read_text()
    assert (regressed.path / "step.md").read_text() == "earlier\n" + summary
    groups = {group["value"]: group for group in regressed.results()["curves"][1]["groups"]}
    assert groups["outdoors"]["recall"] < groups["outdoors"]["baseline"]
    assert groups["indoors"]["recall"] == groups["indoors"]["baseline"]


def test_the_sentence_gives_the_new_and_the_old_breaking_point(project):
    project.config(distortions="resolution = [11, 41, 51, 76]")
    project.record()
    project.model("boxes = boxes * (image.shape[0] > 50)")
    project.fails("candidate regressed under resolution from 51 down; recall now halves at 51, before at 11.")


@pytest.mark.parametrize("width", [1280, 375])
def test_navigation_in_a_browser(regressed, width):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(viewport={"width": width, "height": 700}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((regressed.path / "facegate-report/index.html").as_uri())
        assert "candidate regressed under resolution" in page.inner_text("#verdict")
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.click(".cells a.regressed >> text=41")
        case = page.locator(".case:visible")
        assert "facegate show candidate resolution 41" in case.inner_text()
        for kind in "lost face", "new false box":
            assert case.locator(f"img[alt^='{kind}']").first.evaluate("image => image.naturalWidth") == 96
        case.get_by_text("Next").click()
        assert "resolution 51" in case.inner_text()
        case.get_by_text("Close").click()
        assert case.count() == 0

        page.click("#summary a >> text=jpeg")
        playwright.expect(page.locator("#curve-1 svg[role=img]").first).to_be_in_viewport()
        page.click("nav >> text=Groups")
        playwright.expect(page.get_by_text("site: outdoors")).to_be_in_viewport()
        assert [url for url in requests if not url.startswith("data:")] == [page.url.partition("#")[0]]
        browser.close()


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
    assert len(project.baselines()) == 4
    page = Tags((report / "index.html").read_text())
    assert not {"script", "onload"} & page.names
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
