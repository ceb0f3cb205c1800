"""Nothing is inferred twice, and nothing stale is believed."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference.images import Shot
from facegate.evaluation.inference.recheck import Cached, choose_rechecks, images_to_recheck
from facegate.evaluation.runners import identity

CACHED = '[detectors.candidate]\nkind = "python"\ncall = "{}"\nfiles = ["weights"]\n'
ALL, RECHECKS = 18, 6


@pytest.fixture
def cached(project):
    project.write("weights/model.bin", "1")
    project.write("helpers/tools.py", "LIMIT = 9")
    project.write(
        "entry.py",
        "import os, model\n"
        "def detect(image, keep=9):\n"
        "    from helpers import tools\n"
        "    return model.detect(image)[: min(keep, tools.LIMIT, int(os.environ.get('KEEP', 9)))]\n",
    )
    project.config(detector=CACHED.format("entry:detect"))
    assert inferences(update=True) == ALL
    return project


def inferences(**options):
    return run_gate("facegate.toml", workers=1, **options).inferences


def cache_files():
    return sorted(Path(os.environ["FACEGATE_CACHE"]).rglob("*.cache"))


def test_workers_share_the_cache_and_only_a_few_entries_are_redone(cached):
    cached.write("unrelated.py", "print('not imported')")
    assert cached.run("-n2").ret == 0
    assert cached.results()["inferences"] == RECHECKS
    assert cached.run("--facegate-no-cache").ret == 0
    assert cached.results()["inferences"] == ALL


def test_without_files_nothing_is_kept_between_runs(project):
    assert inferences(update=True) == inferences() == ALL
    assert not cache_files()


def test_identity_levels_are_inferred_once_across_workers(project):
    project.config(
        distortions="brightness = [50]\ncontrast = [50]\nbox_blur = [0]\nuniform_noise = [0]\nocclusion = [0]"
    )
    project.record("-n2")
    assert project.results()["inferences"] == 6


@pytest.mark.parametrize("what", ["weights", "new file", "helper", "parameter", "package"])
def test_a_change_to_the_detector_makes_the_next_run_infer_again(cached, monkeypatch, what):
    if what == "weights":
        cached.write("weights/model.bin", "2")
    elif what == "new file":
        cached.write("weights/more/anchors.txt", "")
    elif what == "helper":
        cached.write("helpers/tools.py", "LIMIT = 8")
    elif what == "parameter":
        cached.config(detector=CACHED.format("entry:detect") + "params = {keep = 8}")
    else:
        cached.write("site/fresh-1.0.dist-info/METADATA", "Name: fresh\nVersion: 1.0\n")
        monkeypatch.syspath_prepend(cached.path / "site")
    assert inferences() == ALL


def test_a_module_imported_by_a_computed_name_counts_too(cached):
    cached.write(
        "late.py",
        "import importlib\ndef detect(image): return importlib.import_module('mod' + 'el').detect(image)",
    )
    cached.config(detector=CACHED.format("late:detect"))
    assert [inferences(), inferences()] == [ALL, RECHECKS]
    cached.model("pass  # edited")
    assert inferences() == ALL


def test_only_new_and_changed_images_are_inferred(cached):
    cached.photos(16)
    assert inferences() == 10 * 3 + RECHECKS
    Image.new("RGB", (122, 80), "navy").save("photos/2.png")
    assert inferences() == 3 + images_to_recheck(15)


def test_of_three_detectors_only_the_changed_one_is_inferred(cached):
    for name in "abc":
        cached.write(f"{name}.py", "from model import detect")
    cached.config(
        detector="".join(CACHED.format(f"{name}:detect").replace("candidate", name) for name in "abc")
    )
    assert inferences() == 3 * ALL
    cached.write("b.py", "from model import find as detect")
    assert inferences() == ALL + 2 * RECHECKS


def test_a_dependency_that_is_not_listed_is_caught_by_the_recheck(cached, monkeypatch):
    monkeypatch.setenv("KEEP", "1")
    cached.fails("its cache was dropped", "regressed", arguments=["-n2"]).assert_outcomes(failed=6)


def test_the_recheck_draws_from_every_level():
    images = [SimpleNamespace(digest=str(number)) for number in range(60)]
    levels = {("clean", 0), ("brightness", 5), ("jpeg", 40)}
    entries = [Cached(Shot(*level, image), [[0, 0, 9, 9, 1]]) for level in sorted(levels) for image in images]
    assert {entry.shot[:2] for entry in choose_rechecks(entries, "seed")} == levels


def test_a_listed_file_that_is_missing_is_an_error(cached):
    (cached.path / "weights/model.bin").unlink()
    cached.fails("`files` lists 'weights'")


def test_damaged_entries_are_recomputed(cached):
    first, second, _ = cache_files()
    first.write_bytes(first.read_bytes()[:-5])
    second.write_bytes(second.read_bytes()[:40] + b"\xff" + second.read_bytes()[41:])
    results = run_gate("facegate.toml", workers=1)
    assert (results.passed, results.inferences) == (True, 2 + RECHECKS)
    assert inferences() == RECHECKS


def test_an_interrupted_run_resumes(cached, monkeypatch):
    cached.config(detector=CACHED.format("entry:detect"), distortions="jpeg = [90, 40]\nresolution = [50]")
    cached.model("if image.shape[1] == 62 and 'DIE' in os.environ: os.kill(os.getppid(), 9)")
    monkeypatch.setenv("DIE", "1")
    assert cached.pytester.runpytest_subprocess().ret == -9
    monkeypatch.delenv("DIE")
    assert inferences() == 3 + RECHECKS


def test_a_model_that_a_variable_blinds_on_one_image_in_twenty_is_caught(cached, monkeypatch):
    cached.photos(60)
    cached.model("if image.shape[1] % 20 == int(os.environ.get('BLIND', -1)): return []")
    inferences(update=True)
    assert inferences() == images_to_recheck(60) == 41
    kept = {path: path.read_bytes() for path in cache_files()}
    passes = 0
    for remainder in range(8):  # each passes with a chance of 3%; four or more, once in 20,000 times
        for path, content in kept.items():
            path.write_bytes(content)
        monkeypatch.setenv("BLIND", str(remainder))
        passes += run_gate("facegate.toml", workers=1).passed
    assert passes < 4


def test_the_jitter_of_a_gpu_does_not_drop_the_cache(cached):
    cached.model("boxes = np.array(boxes) + np.random.default_rng().normal(0, [0.01] * 4 + [1e-5], (3, 5))")
    assert [inferences(), inferences()] == [ALL, RECHECKS]


def test_all_of_facegates_source_is_in_the_key(monkeypatch):
    hashed = []
    monkeypatch.setattr(identity, "file_fingerprint", lambda path: hashed.append(path.resolve()))
    identity.own_code.__wrapped__()
    root = Path(__file__).parents[2]
    assert set(hashed) == {
        path.resolve()
        for name in ("detectors", "distortions", "evaluation")
        for path in root.glob(f"{name}/**/*.py")
    }


def test_the_cache_is_bounded(cached):
    cached.config("[gate]\ncache_mb = 0.0015", detector=CACHED.format("entry:detect"))
    before = sum(path.stat().st_size for path in cache_files())
    inferences()
    assert 0 < sum(path.stat().st_size for path in cache_files()) <= 1500 < before
