"""A camera as a chain of distortions."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from facegate.distortions import DISTORTIONS, video
from facegate.evaluation.config import load_config
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference.images import DistortedImages

CACHED = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = []\n'
IMAGES = RECHECKS = 6


def camera(project, steps):
    project.config(detector=CACHED, distortions=f"camera = {{ chain = {{ {steps} }} }}")


def gate(**options):
    return run_gate("facegate.toml", workers=1, **options)


def recalls(results):
    return [level.metrics["recall"] for level in results.levels if level.distortion == "camera"]


def test_faces_are_found_where_the_steps_took_them(project):
    camera(project, "distance = 70, resolution = 80, rotation = 90, low_light = 1, h264 = [10, 20]")
    assert recalls(gate(update=True)) == [1, 1]
    assert project.run().ret == 0


def test_ignore_regions_move_with_the_faces(project):
    camera(project, "resolution = 50, distance = [50]")
    images = DistortedImages(load_config("facegate.toml"))
    sample = replace(images.dataset.samples[0], ignored=np.array([[0.0, 0, 120, 80]]))
    assert images.labels(sample, "camera", 50).ignored.tolist() == [[30, 20, 90, 60]]


@pytest.mark.parametrize("edited", ["greyscale = 100, jpeg = [90]", "jpeg = [90], greyscale = 10"])
def test_an_edited_chain_is_neither_compared_nor_taken_from_the_cache(project, monkeypatch, edited):
    # The rechecks would hide a stale entry, by dropping the cache if they happened on one.
    monkeypatch.setattr("facegate.evaluation.inference.recheck.images_to_recheck", lambda images: 0)
    camera(project, "greyscale = 10, jpeg = [90]")
    assert recalls(gate(update=True)) == [1]
    assert gate().inferences == 0
    camera(project, edited)
    results = gate()
    assert results.inferences == IMAGES
    assert not results.passed
    assert [level.verdict for level in results.levels] == ["pass", "not_comparable"]


def test_another_encoder_does_not_use_the_cache_of_this_one(project, monkeypatch):
    camera(project, "distance = 90, h264 = [20]")
    gate(update=True)
    assert gate().inferences == RECHECKS
    newer = replace(DISTORTIONS["h264"], libraries=lambda: video.encoder_versions() | {"x264": "core 999"})
    monkeypatch.setitem(DISTORTIONS, "h264", newer)
    assert gate().inferences == RECHECKS + IMAGES


def test_without_pyav_the_gate_fails_and_names_the_extra(project, monkeypatch):
    camera(project, "distance = 90, h264 = [20]")
    project.record()
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setitem(
        DISTORTIONS, "h264", replace(DISTORTIONS["h264"], libraries=video.encoder_versions.__wrapped__)
    )
    project.fails("h264 needs PyAV", "`video`")


def test_a_distortion_of_ones_own_keeps_a_name_that_is_also_built_in(project):
    project.write("lens.py", "def black(image, level): return image * 0")
    project.config(distortions='defocus = { call = "lens:black", levels = [1] }')
    project.record()
    assert [level["metrics"]["recall"] for level in project.results()["levels"]] == [1, 0]
