"""No command deletes or replaces a file of the user's, and a bad call changes nothing."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from facegate.evaluation.report.folder import ReportFolder
from facegate.evaluation.report.ownership import content_hash

MINE = {"plots/mine.png": "a plot", "plots/old/jpeg.png": "kept", "tables/mine.csv": "a,b", "notes.md": "hi"}


def contents(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and ".pytest_cache" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def untracked():
    subprocess.run(["git", "init", "-q"], check=True)
    return set(subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], text=True).split())


def as_version_0_1(folder):
    """Its results held no hashes, and its list had bare names."""
    results = json.loads((folder / "results.json").read_text())
    names = ["results.json", *results.pop("files")]
    (folder / "results.json").write_text(json.dumps(results))
    (folder / ".facegate-files").write_text("".join(f"{name}\n" for name in names))


@pytest.mark.parametrize("origin", ["artifact", "artifact of 0.1", "folder of 0.1"])
def test_a_report_is_replaced_and_the_files_that_were_added_or_edited_stay(recorded, origin):
    folder = shutil.copytree("facegate-report", recorded.path / "analysis")
    if "0.1" in origin:
        as_version_0_1(folder)
    if "artifact" in origin:
        for name in ".facegate-files", ".gitignore", "index.html":
            (folder / name).unlink()
    mine = MINE | {"tables/levels.csv": (folder / "tables/levels.csv").read_text() + "my,row\n"}
    for name, text in mine.items():
        recorded.write(f"analysis/{name}", text)
    again = shutil.copytree(folder, recorded.path / "again")

    downloaded = (folder / "results.json").read_bytes()
    result = recorded.cli("report", "analysis/results.json", "--output", "analysis")
    assert result.exit_code == 0
    assert result.output.count("may be yours") == 1
    assert (folder / "results.json").read_bytes() == downloaded
    assert (folder / "index.html").is_file()

    recorded.config(distortions="resolution = [50]")
    assert recorded.cli("run", "--output", "again", "-n1").exit_code == 1
    assert (again / "plots/resolution.png").is_file()
    assert not (again / "plots/jpeg.png").exists()
    for name, text in mine.items():
        assert (folder / name).read_text() == (again / name).read_text() == text


def test_drawing_results_in_their_folder_never_changes_them(recorded):
    stored = Path("facegate-report/results.json").read_bytes()
    recorded.model("pass  # another")
    assert "another model" in recorded.cli("report", "facegate-report").output
    assert Path("facegate-report/results.json").read_bytes() == stored


def test_a_bad_call_changes_nothing(recorded):
    shutil.copytree("facegate-report", "shard")
    recorded.write("broken.toml", "[dataset")
    before = contents(recorded.path)
    for call in (
        "compare model:detect gone.onnx --images photos",
        "compare model:detect model:gone --images photos",
        "compare model:detect faces.csv --images photos",
        "compare model:detect model:find --images photos --labels model.py",
        "compare model:detect model:find --config broken.toml",
        "report faces.csv",
        "report shard --config broken.toml",
        "report shard facegate-report",
        "show candidate jpeg 40 1.png -o photos/2.png",
    ):
        assert (call, recorded.cli(*call.split()).exit_code) == (call, 2 if "compare" in call else 1)
    assert recorded.cli("record", "--accept=").exit_code != 0
    for call in "--facegate-quick --snapshot-update", "--facegate-config=gone.toml":
        assert recorded.run(*call.split()).ret == pytest.ExitCode.USAGE_ERROR
    assert contents(recorded.path) == before


def test_show_replaces_only_its_own_pictures(recorded):
    def show(*options):
        return recorded.cli("show", "candidate", "jpeg", "40", "1.png", *options)

    assert [show("-o", "a.jpg").exit_code for _ in range(2)] == [0, 0]
    Image.open("a.jpg").rotate(1).save("a.jpg")
    assert show("-o", "a.jpg").exit_code == 1

    edited = Path(show().output.splitlines()[-1])
    edited.write_bytes(b"with my arrows")
    second = Path(show().output.splitlines()[-1])
    assert Image.open(second).format == "PNG"
    recorded.run()
    assert (edited.read_bytes(), second.exists()) == (b"with my arrows", False)


def test_a_list_cannot_make_us_delete_other_files(project):
    names = ["../photos/0.png", "model.py", "plots/../model.py", "cases/0.png", "plots/link.png"]
    folder = project.path / "report"
    project.write("report/model.py", "mine")
    project.write("report/plots/mine.png", "mine")
    (folder / "cases").symlink_to(project.path / "photos")
    (folder / "plots/link.png").symlink_to("mine.png")
    names.append(str(project.path / "faces.csv"))
    hashes = {name: content_hash((folder / name).read_bytes()) for name in names}
    lines = [
        *names,
        *(f"{noted} {name}" for name, noted in hashes.items()),
        "0 plots/mine.png",
        "plots",
        "\0",
    ]
    (folder / ".facegate-files").write_bytes("\n".join(lines).encode() + b"\n\xff")
    project.write("report/results.json", json.dumps({"format": 1, "config": "", "files": hashes}))
    before = contents(project.path)
    ReportFolder(folder).clear()
    after = contents(project.path)
    assert {name for name in before if before[name] != after.get(name)} == {
        "report/results.json",
        "report/.facegate-files",
    }


@pytest.mark.parametrize("name", ["index.html", ".gitignore", "plots"])
def test_nothing_is_written_through_a_link(recorded, name):
    recorded.write("elsewhere/file", "mine")
    os.mkdir("docs")
    Path("docs", name).symlink_to("../elsewhere" if name == "plots" else "../elsewhere/file")
    recorded.cli("report", "facegate-report", "-o", "docs")
    assert Path("docs", name).is_symlink()
    assert contents("elsewhere") == {"file": b"mine"}


def test_in_a_folder_of_the_users_git_ignores_only_the_report(recorded):
    os.mkdir("docs")
    assert recorded.cli("report", "facegate-report", "-o", "docs").exit_code == 0
    recorded.write("docs/guide.md", "mine")
    recorded.write("docs/plots/mine.png", "mine")
    assert {name for name in untracked() if name.startswith(("docs", "facegate-report"))} == {
        "docs/guide.md",
        "docs/plots/mine.png",
    }


def test_the_caches_bound_spares_other_files(project, monkeypatch):
    monkeypatch.setenv("FACEGATE_CACHE", str(project.path))
    mine = {"run/boxes.txt": b"1 2 3 4", "run/0123456789abcdef.cache": b"mine"}
    for name, content in mine.items():
        project.write(f"detections/{name}", content.decode())
    detector = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = []'
    project.config("[gate]\ncache_mb = 0.000001", detector=detector)
    project.record()
    assert contents("detections") == mine
