"""Against insightface's own FaceAnalysis, on real photographs. `pytest -s` shows the figures."""

import json
import shutil

import cv2
import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from insightface.app import FaceAnalysis

from facegate.detectors.boxes import iou, ranked
from facegate.detectors.onnx.graph import float_value
from facegate.detectors.onnx_file import OnnxFile
from facegate.detectors.scrfd import Scrfd
from facegate.detectors.yunet import YuNet
from facegate.evaluation.cli import main

MODEL = """
from insightface.app import FaceAnalysis

app = FaceAnalysis("pack", providers=["CPUExecutionProvider"])
app.prepare(0, det_size=(320, 320))

def detect(image):
    faces = app.get(image)
    return {returned}
"""
CONFIG = """
[dataset]
name = "wider-val"
sample = 60
max_side = 320

[detectors.candidate]
kind = "python"
call = "model:detect"
color = "bgr"

[distortions]
jpeg = [90]
"""


@pytest.fixture(scope="module")
def weights(assets, tmp_path_factory):
    """A free-sized SCRFD, as insightface's own is, alone in a folder that FaceAnalysis takes as a pack."""
    model = onnx.load(assets / "scrfd/scrfd_500m_kps.onnx")
    model.graph.input[0].CopyFrom(float_value(model.graph.input[0].name, [1, 3, "height", "width"]))
    del model.graph.value_info[:]
    path = tmp_path_factory.mktemp("pack") / "det_500m.onnx"
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def close_ups(assets):
    """Crops that one face nearly fills, each with that face."""
    detect, crops = YuNet(score=0.9).load(1), []
    for path in sorted((assets / "wider/WIDER_val/images").glob("*/*.jpg")):
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        for x1, y1, x2, y2 in detect(image)[:1, :4].astype(int):
            margin = (y2 - y1) // 10
            if margin >= 10 and min(x1, y1) >= margin:
                crop = image[y1 - margin : y2 + margin, x1 - margin : x2 + margin]
                crops.append((crop, np.array([[0, 0, x2 - x1, y2 - y1]]) + margin))
        if len(crops) == 12:
            return crops
    raise AssertionError("too few large faces")


@pytest.mark.parametrize("kind", [OnnxFile, Scrfd])
@pytest.mark.parametrize("size", [None, 320])
def test_a_free_sized_scrfd_gives_the_boxes_of_face_analysis(weights, close_ups, assets, kind, size):
    app = FaceAnalysis(str(weights.parent), providers=["CPUExecutionProvider"])
    app.prepare(0, det_size=size and (size, size))
    detect = kind(weights=weights, input_size=size).load_with_points(1)
    crowd = cv2.imread(str(assets / "wider/WIDER_val/images/0--Parade/0_Parade_Parade_0_102.jpg"))[..., ::-1]
    boxes = 0
    for image in [crowd, *(crop for crop, _ in close_ups)]:
        faces = app.get(np.ascontiguousarray(image[..., ::-1]))
        expected = np.reshape([[*face.bbox, face.det_score, *face.kps.flat] for face in faces], (-1, 15))
        np.testing.assert_allclose(detect(image), ranked(expected), atol=1e-3, rtol=0)
        boxes += len(faces)
    assert boxes >= len(close_ups)


def test_the_small_pass_finds_close_ups_that_640_alone_misses(weights, close_ups):
    def found(**size):
        detect = OnnxFile(weights=weights, **size).load(1)
        return sum(iou(face, detect(crop)).max(initial=0) >= 0.5 for crop, face in close_ups)

    both, alone = found(), found(input_size=640)
    print(f"{both} of {len(close_ups)} close-ups, and {alone} at 640 alone")
    assert both > alone


@pytest.mark.parametrize("kind", [OnnxFile, Scrfd])
def test_the_small_pass_takes_a_thin_image(weights, kind):
    detect = kind(weights=weights).load(1)
    for shape in [(1, 1), (3, 1500), (1500, 3)]:
        assert detect(np.full((*shape, 3), 128, np.uint8)).shape == (0, 5)


def test_a_gate_catches_a_candidate_that_drops_every_single_face(weights, pytester):
    shutil.copytree(weights.parent, pytester.path / "pack")
    pytester.makefile(".toml", facegate=CONFIG)
    pytester.makepyfile(
        model=MODEL.format(returned="faces"),
        test_gate="from facegate.evaluation.plugin.suite import TestFaceGate",
    )
    assert CliRunner().invoke(main, ["record", "-n1"]).exit_code == 0

    pytester.makepyfile(model=MODEL.format(returned="[] if len(faces) == 1 else faces"))
    result = pytester.runpytest_subprocess()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert "lost no face" not in result.stdout.str()
    results = json.loads((pytester.path / "facegate-report/results.json").read_text(encoding="utf-8"))
    [release] = results["releases"]
    print(f"lost {release['lost']} faces, and gained {release['gained']}")
    assert (release["verdict"], release["gained"]) == ("regressed", 0)
    assert release["lost"] >= 10
