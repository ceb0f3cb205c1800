"""The page in a browser: wide and narrow, by mouse and by keyboard, for each kind of run.

Set FACEGATE_SCREENSHOTS to a folder to keep a picture of each, in light and dark.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

NUMBER = "image.shape[1] - 120"
BY_SIZE = "boxes.sort(key=lambda box: box[4]); "
LONG = "retinaface_mobilenet_with_a_very_long_name_from_the_model_registry_2027_01_02_final"
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LEVELS = "resolution = [41, 51, 76]\njpeg = [15, 40, 90]"


def gate(project, candidate, baseline="pass", command=("run",)):
    project.model(baseline)
    assert project.cli("record").exit_code == 0
    project.model(candidate)
    project.cli(*command)


def too_few_images(project):
    project.photos(6)
    gate(project, f"if {NUMBER} == 0: return []", f"if {NUMBER} == 1: return []")


def partial_run(project):
    gate(project, "pass", command=["--version"])
    project.run("-k", "jpeg")


def merged_run(project):
    gate(project, "boxes = boxes[1:]", command=["run", "--shard=1/2", "-o", "one"])
    project.cli("run", "--shard=2/2", "-o", "two")
    project.cli("report", "one", "two")


def three_models(project):
    project.write(
        "zoo.py", "from model import find as old, find as same\ndef worse(image): return old(image)[1:]"
    )
    project.cli("compare", "zoo:old", "zoo:same", "zoo:worse", "--config=facegate.toml")


def long_names(project):
    project.write("faces.csv", (project.path / "faces.csv").read_text().replace("outdoors", LONG))
    project.write("weather.py", "def same(image, level): return image")
    project.config(
        detector=f'[detectors.{LONG}]\nkind = "python"\ncall = "model:detect"',
        distortions=f'{LONG} = {{call = "weather:same", levels = [1, 2]}}',
    )
    gate(project, BY_SIZE + "del boxes[0]")


RUNS = {
    "pass": (lambda project: gate(project, "pass"), "no worse than its baseline", "fell by at most"),
    "regression": (
        lambda project: gate(project, "boxes = boxes[image.shape[0] < 50 :]"),
        "regressed under resolution, from 51% down",
        "module model: changed",
    ),
    "improvement": (
        lambda project: gate(project, "pass", "del boxes[1:]"),
        "and better on clean images",
        "gained",
    ),
    "false boxes": (
        lambda project: gate(project, "boxes += [[60, 0, 70, 6, 0.9]]"),
        "regressed on clean images and under every distortion",
        "false boxes per image rose",
    ),
    "lost group": (
        lambda project: gate(project, BY_SIZE + "del boxes[:1]", BY_SIZE + "del boxes[1:2]"),
        "regressed",
        "site: outdoors",
    ),
    "inconclusive": (too_few_images, "is inconclusive", "could settle it"),
    "error": (
        lambda project: gate(project, "1 / (image.shape[0] - 41)"),
        "because of an error",
        "ZeroDivision",
    ),
    "no baseline": (lambda project: project.cli("run"), "has no baseline", "facegate record"),
    "first recording": (
        lambda project: project.cli("record"),
        "3 of 3 curves recorded",
        "Nothing was compared",
    ),
    "partial": (partial_run, "no verdict on its release", "Passed, in part"),
    "quick": (
        lambda project: gate(project, f"boxes = boxes[({NUMBER}) % 4 > 0 :]", command=["run", "--quick"]),
        "regressed",
        "quick run",
    ),
    "merged": (
        merged_run,
        "regressed on clean images and under every distortion",
        "facegate record --accept",
    ),
    "three models": (three_models, "zoo:worse is worse than zoo:old", "zoo:same"),
    "long names": (long_names, f"{LONG} regressed", "recall fell"),
}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def window(browser):
    """A new one takes far longer than a new tab, and closes with its last tab."""
    context = browser.new_context(offline=True)
    context.new_page()
    return context


def open_page(window, project, width):
    page, trouble = window.new_page(), []
    page.set_viewport_size({"width": width, "height": 740})
    address = (project.path / "facegate-report/index.html").as_uri()
    page.on(
        "request", lambda request: request.url.startswith(("data:", address)) or trouble.append(request.url)
    )
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.goto(address)
    return page, trouble


def check_layout(page, width, phrase):
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("header").get_by_text(phrase).first.bounding_box()["y"] < 740
    page.wait_for_function(
        """() => [...document.querySelectorAll(".scroll")].every(
            table => table.scrollWidth > table.clientWidth === !table.previousElementSibling.hidden)"""
    )
    assert "`" not in page.inner_text("body")


def check_reasons(page):
    """Each failed row has one, which opens a dialog with that verdict and the same figures."""
    failed = ".regressed, .inconclusive, .error, .not_comparable, .no_baseline"
    for row in page.locator("#summary tr", has=page.locator(failed)).all():
        link = row.locator(".why a")
        figures = re.findall(r"([\d.%]+) → ([\d.%]+)", link.inner_text())
        link.click()
        assert page.inner_text("dialog h2 .tag") == row.locator(".tag").inner_text()
        why = page.locator("dialog .failed, dialog .message, dialog > div > p:not(.note)").all_inner_texts()
        assert why
        assert all(f"{before}\t{now}" in "".join(why) for before, now in figures)
        page.go_back()
        page.wait_for_selector("dialog", state="hidden")


def check_dialog(page):
    cells, dialog = page.locator(".cells button"), page.locator("dialog")
    cells.nth(1).evaluate("cell => cell.scrollIntoView({block: 'center'})")
    cells.nth(0).click()
    page.evaluate(TWO_FRAMES)
    first, scrolled = dialog.locator("h2").inner_text(), page.evaluate("scrollY")
    page.mouse.move(2, 2)
    page.mouse.wheel(0, 400)
    page.evaluate(TWO_FRAMES)
    dialog.get_by_text("Next").click()
    assert dialog.locator("h2").inner_text() != first
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    dialog.get_by_text("Close").click()
    page.wait_for_function("() => document.activeElement.dataset.level === '1'")
    assert page.evaluate("scrollY") == scrolled

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert dialog.is_visible()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    assert dialog.locator("h2").inner_text() == first
    page.keyboard.press("Escape")
    page.wait_for_function("() => document.activeElement.dataset.level === '0'")
    assert not dialog.is_visible()


@pytest.mark.parametrize("name", RUNS)
def test_each_kind_of_run(window, project, name):
    make, headline, phrase = RUNS[name]
    project.photos(45 if name == "quick" else 16)
    project.config(distortions=LEVELS)
    make(project)
    for width in 1280, 375:
        page, trouble = open_page(window, project, width)
        assert headline in page.inner_text("#verdict")
        check_layout(page, width, phrase)
        colours = set()
        for scheme in "light", "dark":
            page.emulate_media(color_scheme=scheme)
            colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if folder := os.environ.get("FACEGATE_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)
        assert len(colours) == 2
        if width == 1280:
            check_reasons(page)
        check_dialog(page)
        assert trouble == []
        page.close()


def test_a_failed_level_shows_its_faces_and_why_it_failed(window, project):
    project.photos(16)
    project.config(distortions=LEVELS)
    gate(project, "boxes = boxes[1:] + [[40, 1, 48, 6, 0.01]] if image.shape[0] < 50 else boxes")
    page, _ = open_page(window, project, 1280)
    page.click(".cells .regressed >> text=41")
    text = page.inner_text("dialog")
    assert "facegate show candidate resolution 41" in text
    assert "−33.3\tFails: " in text
    assert "6 of those 32 are shown" in text
    assert "none → 0.01" in text
    for kind in "lost face", "new false box":
        assert page.locator(f"dialog img[alt^='{kind}']").first.evaluate("image => image.naturalWidth") == 96
    page.mouse.click(2, 2)
    assert not page.locator("dialog").is_visible()

    page.wait_for_function("() => !location.hash && document.activeElement.dataset.level === '1'")
    page.keyboard.press("ArrowDown")
    assert page.evaluate("document.activeElement.dataset.address") == "candidate/jpeg/15"
    page.keyboard.press("Enter")
    address = page.url
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    pasted = window.new_page()
    pasted.set_viewport_size({"width": 375, "height": 740})
    pasted.goto(address)
    assert "under jpeg at quality 15" in pasted.inner_text("dialog h2")
    pasted.keyboard.press("Escape")
    pasted.eval_on_selector("#summary .scroll", "table => table.scrollLeft = 999")
    assert pasted.locator("#summary td.name").first.bounding_box()["x"] >= 0
    pasted.close()

    page.click("#summary a >> text=jpeg")
    assert 0 < page.locator("#curve-1 svg[role=img]").first.bounding_box()["y"] < 740
    shades = page.locator("#groups td.shaded:nth-child(2)").evaluate_all(
        "cells => cells.map(cell => Number(cell.style.getPropertyValue('--shade')))"
    )
    assert shades[0] > shades[-1]
    page.close()
