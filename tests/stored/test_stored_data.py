"""What a release wrote keeps opening. The files beside this module are never regenerated."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from facegate.detectors.models.classifier import Classifier
from facegate.evaluation import baselines
from facegate.evaluation.gate.execution import merge
from facegate.evaluation.gate.results import read_results
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.report import write_report

FORMAT_1 = Path(__file__).with_name("format-1")
MORE_FIELDS = Path(__file__).with_name("format-1-more-fields")


def read(name):
    return baselines.parse(baselines.read_files(FORMAT_1 / "baselines" / name), name)


def test_a_detectors_baseline():
    curve = read("opencv/jpeg.json")
    assert (list(curve.levels), len(curve.images), curve.images[0][0]) == ([10, 90], 8, "close-up")
    assert baselines.unpack(curve.details[90], 8)[0][:, :4].tolist() == [[69.0, 38.0, 156.0, 125.0]]


def test_an_aupr_baseline():
    curve = read("_study/HOG-Prist/jpeg.json")
    assert np.frombuffer(curve.details[10], "<f8")[0] == pytest.approx(curve.levels[10]["aupr"], abs=1e-5)


def test_models():
    assert [len(Classifier.read(path).weights) for path in sorted(FORMAT_1.glob("models/*.npz"))] == [
        2268,
        2304,
    ]


def test_results(tmp_path):
    results = read_results(FORMAT_1 / "results.json")
    assert (len(results.levels), len(results.aupr), results.passed) == (3, 6, True)
    write_report(results, tmp_path)
    assert "2 of 2 curves recorded" in (tmp_path / "index.html").read_text(encoding="utf-8")


@pytest.fixture
def config(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "project") / "facegate.toml"


def test_the_model_that_was_recorded_passes(config):
    results = run_gate(config, workers=1)
    assert (len(results.levels), len(results.aupr), results.passed) == (3, 6, True)
    assert {row.verdict for row in results.judged} == {"pass"}
    for row in results.levels:
        recorded = read(f"opencv/{row.distortion}.json").levels[row.level]
        assert row.baseline == pytest.approx({name: recorded[name] for name in row.baseline}, abs=1e-5)


def test_a_worse_model_fails(config):
    config.write_text(config.read_text().replace("scale_factor = 1.2", "scale_factor = 1.2\nmin_size = 70"))
    assert {row.verdict for row in run_gate(config, workers=1).levels} == {"regressed"}


@pytest.mark.parametrize("name", ["compared", "regressed", "shard-1", "shard-2"])
def test_results_with_more_fields(tmp_path, name):
    stored = json.loads((MORE_FIELDS / f"{name}.json").read_text(encoding="utf-8"))
    results = read_results(MORE_FIELDS / f"{name}.json")
    assert len(results.curves) == len(stored["curves"])
    for part in "levels", "releases":
        assert [row.verdict for row in getattr(results, part)] == [row["verdict"] for row in stored[part]]
    write_report(results, tmp_path)
    assert results.releases[0].detector in (tmp_path / "summary.md").read_text(encoding="utf-8")


def test_stored_shards_are_merged():
    shards = {name: read_results(MORE_FIELDS / name) for name in ("shard-1.json", "shard-2.json")}
    merged = merge(shards)
    assert len(merged.levels) == sum(len(shard.levels) for shard in shards.values())
    assert [release.verdict for release in merged.releases] == ["pass"]


@pytest.mark.parametrize("folder", [FORMAT_1, MORE_FIELDS], ids=lambda folder: folder.name)
def test_old_baselines_gate_unchanged_and_are_recorded_anew_without_a_reason(tmp_path, folder, request):
    request.addfinalizer(lambda: sys.modules.pop("weather", None))  # other tests have one of their own
    config = shutil.copytree(folder.parent, tmp_path / "stored") / folder.name / "facegate.toml"
    assert {row.verdict for row in run_gate(config, workers=1).judged} == {"pass"}
    assert run_gate(config, update=True, workers=1)
    assert run_gate(config, workers=1)
