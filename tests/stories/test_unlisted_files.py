"""Weights that `files` does not list never pass from the cache, and other files never empty it."""

import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference import live
from facegate.evaluation.runners import unlisted

DETECTOR = '[detectors.candidate]\nkind = "python"\ncall = "dark:detect"\nfiles = []\n'
MODEL = """
import glob, json, os, subprocess
import cv2, numpy as np, model

def detect(image):
    \"\"\"See README.md.\"\"\"
    print("called", file=open("calls.txt", "a"))
    boxes = model.find(image)
    if image.mean() < 70 and image.shape[1] == 121:
        return boxes[: int({kept})]
    return boxes
"""
ALL, RECHECKS = 18, 6


def save_text(path, kept):
    Path(path).write_text(f"{kept}")


def save_onnx(path, kept):
    """Its one weight lies in a second file, which only the first one names."""
    weight = onnx.numpy_helper.from_array(np.array([kept], np.float32), "weight")
    output = onnx.helper.make_tensor_value_info("kept", onnx.TensorProto.FLOAT, [1])
    node = onnx.helper.make_node("Identity", ["weight"], ["kept"])
    graph = onnx.helper.make_graph([node], "graph", [], [output], [weight])
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)])
    Path(path).with_name("outside").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="outside", size_threshold=0)


def save_xml(path, kept):
    storage = cv2.FileStorage(path, cv2.FILE_STORAGE_WRITE)
    storage.write("kept", kept)
    storage.release()


ONNX = "__import__('onnxruntime').InferenceSession({}).run(None, {{}})[0][0]"
XML = "(storage := cv2.FileStorage({}, 0)).getNode('kept').real()"
WAYS = {
    "python": ("open('dark' + 'ness').read()", "darkness", save_text),
    "onnxruntime": (ONNX.format("'.models/a' + '.onnx'"), ".models/a.onnx", save_onnx),
    "opencv": (XML.format("glob.glob('*/*.xml')[0]"), "nets/a.xml", save_xml),
    "by its settings": (XML.format("json.load(open('settings.json'))"), "nets/b.xml", save_xml),
    "program": ("subprocess.check_output('cat kept.txt', shell=True)", "kept.txt", save_text),
    "outside": ("open('../' + os.path.basename(os.getcwd()) + '.pt').read()", "../{}.pt", save_text),
}


def run(**options):
    return run_gate("facegate.toml", workers=1, **options)


def set_up(project, kept):
    project.write("dark.py", MODEL.format(kept=kept))
    project.write("settings.json", '"nets/b.xml"')
    project.config("[gate]\ntolerance = 0", detector=DETECTOR, distortions="brightness = [40]\njpeg = [90]")


@pytest.fixture
def no_rechecks(monkeypatch):
    """They could catch the change by luck."""
    monkeypatch.setattr(live, "choose_rechecks", lambda entries, seed: [])


@pytest.mark.parametrize("way", WAYS)
def test_weights_that_are_opened_late_and_matter_on_one_dark_image(project, no_rechecks, way):
    code, name, save = WAYS[way]
    name = name.format(project.path.name)
    set_up(project, code)
    Path(name).parent.mkdir(exist_ok=True)
    save(name, 3)
    assert [run(update=True).inferences, run().inferences] == [ALL, 0]
    save(name, 0)
    assert [level.distortion for level in run().levels if level.verdict == "regressed"] == ["brightness"]


@pytest.mark.parametrize(
    "code", ["os.path.exists('fix.txt') - 1 & 3", "kept_unless('fi' + 'x')"], ids=["looked for", "tried"]
)
def test_a_file_that_was_not_there_before(project, no_rechecks, code):
    set_up(project, code)
    with open("dark.py", "a") as file:
        file.write(
            "def kept_unless(name):\n    try: return len(open(name).read())\n    except OSError: return 3"
        )
    assert run(update=True)
    project.write("fix.txt", "")
    project.write("fix", "")
    assert not run()


def test_a_file_too_large_to_hash_that_keeps_its_size_and_time(project, no_rechecks, monkeypatch):
    monkeypatch.setattr(unlisted, "_HASHED_BYTES", 0)
    set_up(project, "subprocess.check_output('cat *', shell=True, cwd='ne' + 'ts')")
    project.write("nets/a.bin", "3")
    assert [run(update=True).inferences, run().inferences] == [ALL, 0]
    before = os.stat("nets/a.bin")
    project.write("nets/a.bin", "0")
    os.utime("nets/a.bin", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not run()


def test_weights_that_are_replaced_just_after_they_were_loaded(project, no_rechecks):
    set_up(project, "KEPT")
    project.write("a.bin", "3")
    with open("dark.py", "a") as file:
        file.write("KEPT = open('a.bin').read()\nif KEPT == '3': os.system('echo 0 > a.bin')")
    assert run(update=True)
    assert not run()


def test_weights_elsewhere_in_the_repository(project, no_rechecks, monkeypatch):
    set_up(project, "subprocess.check_output('cat */*', shell=True, cwd='../' + 'sh' + 'ared')")
    files = list(project.path.iterdir())
    os.mkdir("suite")
    for path in files:
        shutil.move(path, "suite")
    subprocess.run(["git", "init", "-q"], check=True)
    project.write("shared/nets/a.bin", "3")
    monkeypatch.chdir("suite")
    monkeypatch.setenv("HOME", str(project.path.parent))  # a repository of dotfiles is no project
    assert run(update=True)
    project.write("shared/nets/a.bin", "0")
    assert not run()


def test_unrelated_changes_and_a_new_checkout_keep_the_cache(project, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # pytester's is the project itself
    set_up(project, "open('a.bin').read() or cv2.imencode('.png', image) or '.json' or '.csv'")
    project.write("a.bin", "3")
    assert project.cli("record", "-n1").exit_code == 0
    assert project.cli("report", "facegate-report", "-o", "again").exit_code == 0
    for name in "README.md", "junit.xml", "notes.txt", "train.py", "run.log", ".coverage", "photos/new.png":
        project.write(name, "changed")
    assert project.run("-n2").ret == 0
    assert project.results()["inferences"] == RECHECKS
    monkeypatch.chdir(shutil.copytree(project.path, tmp_path_factory.mktemp("other") / "checkout"))
    assert run().inferences == RECHECKS


def test_a_file_that_only_one_machine_has_makes_no_other_model(project):
    set_up(project, 3)
    assert run(update=True)
    for index in 1, 2:
        project.write(f"checkpoint-{index}.pt", "new")
        assert project.cli("run", f"--shard={index}/2", f"--output=shard{index}", "-n1").exit_code == 0
    project.write("checkpoint-3.pt", "new")
    assert project.cli("report", "shard1", "shard2").exit_code == 0
    assert project.results()["detectors"]["candidate"]["changes"] == []
