"""A model on a GPU is loaded once, however many workers feed it."""

from pathlib import Path

import pytest
from PIL import Image

from facegate.evaluation.gate.run import run_gate

DEVICE = """
import os, time
import model

class Device:
    def __init__(self):
        loaded = open("loaded").read().split() if os.path.exists("loaded") else []
        alive = sum(os.path.exists(f"/proc/{{pid}}") for pid in loaded)
        print(os.getpid(), file=open("loaded", "a"))
        print(alive + 1, file=open("together", "a"))

    def __call__(self, images):
        if not isinstance(images, list):
            time.sleep(0.02)
            return model.detect(images)
        print(len(images), file=open("sizes", "a"))
        {change}
        return [model.detect(image) for image in images]
"""
DETECTOR = '[detectors.candidate]\nkind = "python"\ncall = "device:Device"\n'


def on_device(project, settings="batch = 4", change="pass", rest="", **config):
    project.write("device.py", DEVICE.format(change=change))
    project.config(rest, detector=DETECTOR + settings, **config)


def cached(project, batch, change):
    """It keeps no log, which would be a file that it depends on."""
    project.write("device.py", f"import model\ndef Device(images):\n    {change}")
    project.config(detector=f"{DETECTOR}batch = {batch}\nfiles = []")


def logged(name):
    return [int(word) for word in Path(name).read_text().split()]


def test_pytests_workers_feed_one_copy_and_get_their_own_boxes_back(recorded):
    on_device(recorded, "batch = 4\nfiles = []")
    assert recorded.run("-n2").ret == 0
    assert [level["metrics"] for level in recorded.results()["levels"]] == [
        level["baseline"] for level in recorded.results()["levels"]
    ]
    assert (len(logged("loaded")), sum(logged("sizes")), max(logged("sizes"))) == (1, 18, 4)


def test_a_worse_model_fails_and_what_it_prints_comes_with_its_error(recorded):
    on_device(recorded, change="if any(one.shape[1] == 123 for one in images): print('CUDA says no'); 1 / 0")
    recorded.apart = True  # only then is the workers' own output seen
    result = recorded.fails("on image 3.png at", "ZeroDivisionError", "CUDA says no", arguments=["-n2"])
    assert "CUDA says no" not in result.stderr.str()
    on_device(recorded, change="return [None] * len(images)")
    assert "regressed" in {release.verdict for release in run_gate("facegate.toml").releases}


def test_no_more_copies_are_loaded_than_asked_for_even_while_it_is_timed(recorded):
    require = '[[gate.require]]\nmetric = "ms_per_image"\nat_most = 5000'
    on_device(recorded, "copies = 2", rest=require)
    assert run_gate("facegate.toml", workers=5)
    assert max(logged("together")) == 2


def test_batches_are_filled_across_levels(project):
    on_device(project, "batch = 16", "time.sleep(0.3)", distortions="jpeg = [90, 80, 70, 60, 50]")
    assert run_gate("facegate.toml", update=True, workers=1)
    assert max(logged("sizes")) == 16  # a level has six images


@pytest.mark.parametrize(
    ("fault", "cause"), [("os._exit(3)", "crashed: its process died"), ("time.sleep(600)", "hung")]
)
def test_a_crash_or_hang_is_blamed_on_its_own_image_and_level(recorded, fault, cause):
    change = f"if any(one.shape[1] == 61 for one in images): {fault}"
    recorded.photos(3)  # of which only the last is 61 px wide at half its size
    distortions = "jpeg = [90, 40]\nresolution = [50]"
    on_device(recorded, "batch = 2", change, "[gate]\ntime_limit = 0.5", distortions=distortions)
    results = run_gate("facegate.toml", update=True, workers=2)
    [error] = [level.message for level in results.levels if level.verdict == "error"]
    assert f"on image 2.png at resolution 50: {cause}" in error


def test_a_crash_that_does_not_come_again_still_fails(recorded):
    on_device(recorded, change="if len(open('loaded').readlines()) == 1: os._exit(3)")
    recorded.fails("crashed: its process died")


def test_a_model_that_does_not_load_is_tried_once(recorded):
    on_device(recorded)
    recorded.write(
        "model.py", "print(1, file=open('tries', 'a')); raise MemoryError('CUDA is out of memory')"
    )
    results = run_gate("facegate.toml", workers=4)
    assert all("CUDA is out of memory" in level.message for level in results.levels)
    assert len(logged("tries")) < 3  # a worker that comes late may try again


def test_another_batch_and_its_rounding_neither_fail_a_model_nor_drop_its_cache(project):
    project.photos(20)
    rounding = (
        "import numpy as np; jitter = np.random.default_rng(len(images)).uniform; return [np.reshape("
        "model.detect(one), (-1, 5)) + jitter(-1, 1, 5) * [0.2, 0.2, 0.2, 0.2, 0.001] for one in images]"
    )
    cached(project, 4, rounding)
    assert run_gate("facegate.toml", update=True)
    cached(project, 7, rounding)
    results = run_gate("facegate.toml")
    assert (bool(results), results.inferences, results.notes) == (True, 20, [])
    assert run_gate("facegate.toml", cache=False)


def test_the_cache_does_not_hide_a_model_that_breaks_in_larger_batches(project):
    project.photos(20)
    change = "return [model.detect(one) if place < 4 else None for place, one in enumerate(images)]"
    cached(project, 4, change)
    assert run_gate("facegate.toml", update=True)
    cached(project, 16, change)
    assert not run_gate("facegate.toml")


def test_a_file_that_a_shared_model_opens_late_keeps_its_cache_honest(project):
    project.write("limit.txt", "3")
    change = "return [model.detect(one)[: int(open('limit.txt').read())] for one in images]"
    cached(project, 4, change)
    project.record("-n2")
    assert run_gate("facegate.toml").inferences == 6
    project.write("limit.txt", "1")
    results = run_gate("facegate.toml")
    assert (bool(results), results.inferences) == (False, 18)


def test_an_image_that_is_left_flat_is_inferred_once_for_its_size(project):
    project.config(distortions="brightness = [0, 100]", dataset='[dataset]\nimages = "photos"\n')
    for number in range(6):  # all become as wide as the first
        path = project.path / f"photos/{number}.png"
        Image.open(path).crop((0, 0, 120, 80)).save(path)
    assert run_gate("facegate.toml", update=True, workers=1).inferences == 6 + 2


def test_compare_takes_a_devices_settings(recorded):
    on_device(recorded, "")
    assert recorded.cli("compare", "device:Device", "candidate", "--batch=3").exit_code == 0
    assert max(logged("sizes")) == 3
    refused = recorded.cli("compare", "device:Device", "candidate", "--provider=CUDAExecutionProvider")
    assert (refused.exit_code, "none of these models takes `providers`" in refused.output) == (2, True)


def test_compare_says_when_a_gpu_is_there_and_unused(project, assets, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name == "nvidia-smi")
    assert "install onnxruntime-gpu" in project.cli("compare", "yunet", "haar").output
    chosen = project.cli("compare", "yunet", "haar", "--provider=CUDAExecutionProvider")
    assert "This onnxruntime has no CUDAExecutionProvider" in chosen.output
