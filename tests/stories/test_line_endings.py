"""A checkout with CRLF holds the same model as one with LF."""

import hashlib

import pytest

from facegate.evaluation.files import with_line_feeds
from facegate.evaluation.gate.run import run_gate

DETECTOR = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = ["weights"]\n'


def test_results_shards_and_baselines_hold_across_checkouts(project):
    project.write("weights/anchors.txt", "1\n2\n")
    project.write(
        "weather.py", 'def fog(image, level):\n    """Thin,\n    too."""\n    return image // 2 + 60\n'
    )
    project.config(detector=DETECTOR, distortions='fog = {call = "weather:fog", levels = [1]}')
    project.record()
    described = project.results()["detectors"]["candidate"]["identity"]
    assert described["files"] == {"weights/anchors.txt": hashlib.sha256(b"1\n2\n").hexdigest()[:16]}
    assert project.cli("run", "--shard=1/2", "--output=shard1", "-n1").exit_code == 0

    for path in project.path.rglob("*"):
        if path.suffix in (".py", ".txt", ".toml", ".csv", ".json", ".md", ".svg", ".html"):
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert project.cli("report", "facegate-report").exit_code == 0
    assert project.pytester.runpytest_subprocess("--facegate-shard=2/2", "--facegate-report=shard2").ret == 0
    assert project.cli("report", "shard1", "shard2").exit_code == 0
    assert project.results()["detectors"]["candidate"]["changes"] == []

    (project.path / "weights/anchors.txt").write_bytes(b"1\r\n3\r\n")
    assert "another model" in project.cli("report", "shard1", "shard2").output


@pytest.mark.parametrize("rest", [b"\0", b"\x80\x3f", b"a" * 9000 + b"\1"], ids=["zero", "no UTF-8", "late"])
def test_binary_weights_keep_their_bytes(rest):
    assert with_line_feeds(b"\r\n" + rest) == b"\r\n" + rest


@pytest.mark.parametrize(("rest", "changes"), [(b"\0", ["file weights/a: changed"]), (b"", [])])
def test_the_cache_goes_by_the_exact_bytes(project, rest, changes):
    project.write("weights/a", "")
    project.config(detector=DETECTOR)
    (project.path / "weights/a").write_bytes(b"1\n" + rest)
    run_gate("facegate.toml", update=True, workers=1)
    (project.path / "weights/a").write_bytes(b"1\r\n" + rest)
    results = run_gate("facegate.toml", workers=1)
    assert (results.inferences, results.detectors["candidate"].changes) == (18, changes)
