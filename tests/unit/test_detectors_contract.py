"""What every built-in detector promises."""

import hashlib
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import onnxruntime
import pytest
from pydantic import ValidationError
from skimage import data

from facegate.detectors import DetectorError, detector_class, mtcnn, retinaface, scrfd, yunet
from facegate.detectors.assets import cache_folder, given
from facegate.detectors.boxes import iou

NEURAL = ["yunet", "scrfd", "mtcnn", "retinaface", "onnx"]
VARIANTS = ["haar", "lbp", "yunet-opencv", *NEURAL]


def configured(variant, **parameters):
    kind, _, runtime = variant.partition("-")
    if runtime:
        parameters["runtime"] = runtime
    if kind == "onnx":
        parameters.setdefault("weights", given("releases/version-RFB-320.onnx"))
    return detector_class(kind)(**parameters)


@cache
def loaded(variant, threads=1):
    return configured(variant).load(threads)


@pytest.fixture(params=VARIANTS)
def variant(request):
    if request.param not in ("haar", "lbp"):
        request.getfixturevalue("assets")
    return request.param


@pytest.fixture(scope="module")
def portrait():
    image = data.astronaut()[:211, 100:383]  # a view, and of no round size
    image.flags.writeable = False
    return image


def test_finds_a_face_and_leaves_the_image_alone(variant, portrait):
    rows = loaded(variant)(portrait)
    assert rows.dtype == np.float64
    assert iou(rows, np.array([[78, 62, 172, 172]])).max() > 0.6
    assert ((rows[:, 4] > 0) & (rows[:, 4] <= 1)).all()
    copy = portrait.copy()
    np.testing.assert_array_equal(loaded(variant)(copy), rows)
    np.testing.assert_array_equal(copy, portrait)


def test_takes_any_size_and_remembers_none(variant, portrait):
    before = loaded(variant)(portrait)
    for shape in [(1, 1), (1, 1500), (1500, 1), (2, 3), (21, 21), (24, 24), (25, 700), (700, 25), (33, 31)]:
        assert loaded(variant)(np.full((*shape, 3), 128, np.uint8)).shape == (0, 5)
    np.testing.assert_array_equal(loaded(variant)(portrait), before)


@pytest.mark.parametrize("variant", NEURAL, indirect=True)
def test_threads_change_no_bit(variant, portrait):
    image = np.tile(portrait, (2, 2, 1))
    np.testing.assert_array_equal(loaded(variant, 3)(image), loaded(variant)(image))


def test_missing_weights_are_named(variant, tmp_path):
    with pytest.raises(DetectorError, match=r"no file .*absent"):
        configured(variant, weights=tmp_path / "absent").load(1)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_damaged_weights_are_named(variant, tmp_path, kept):
    copies = [tmp_path / path.name for path in configured(variant).weight_files()]
    for path, copy in zip(configured(variant).weight_files(), copies, strict=True):
        shutil.copyfile(path, copy)
    detector = configured(variant, weights=tmp_path if variant == "mtcnn" else copies[-1])
    assert detector.weight_files() == copies
    for copy in copies:
        whole = copy.read_bytes()
        copy.write_bytes(whole[: int(len(whole) * kept)])
        with pytest.raises(DetectorError, match=f"{copy.name} is damaged"):
            detector.load(1)
        copy.write_bytes(whole)


@pytest.mark.parametrize("variant", NEURAL, indirect=True)
def test_an_absent_provider_is_an_error(variant):
    with pytest.raises(DetectorError, match=r"no AbacusExecutionProvider; it has .*CPU"):
        configured(variant, providers=["AbacusExecutionProvider", "CPUExecutionProvider"]).load(1)


def test_two_builds_of_onnxruntime_over_each_other_are_named(assets, monkeypatch):
    builds = {"onnxruntime": ["onnxruntime-gpu", "onnxruntime"]}
    monkeypatch.setattr("importlib.metadata.packages_distributions", lambda: builds)
    with pytest.raises(DetectorError, match="pip uninstall onnxruntime onnxruntime-gpu"):
        configured("yunet", providers=["CUDAExecutionProvider"]).load(1)


def test_a_provider_that_does_not_start_is_an_error(assets, monkeypatch):
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda model, options, _: real(model, options, ["CPUExecutionProvider"]),
    )
    with pytest.raises(DetectorError, match="could not start CUDAExecutionProvider"):
        configured("yunet", providers=["CUDAExecutionProvider"]).load(1)


@pytest.mark.parametrize("name", ["yunet-opencv", "mtcnn-mxnet"])
def test_providers_are_refused_where_they_would_be_ignored(name):
    with pytest.raises(ValidationError, match="applies only"):
        configured(name, providers=["CUDAExecutionProvider"])


@pytest.mark.parametrize(
    ("name", "module", "advice"),
    [
        ("scrfd", "insightface.model_zoo.scrfd", "the extra `insightface`"),
        ("retinaface-mxnet", "mxnet", "--no-deps mxnet"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(assets, monkeypatch, name, module, advice):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DetectorError, match=advice):
        configured(name).load()


def test_scrfd_refuses_a_size_that_its_file_cannot_take(assets):
    with pytest.raises(DetectorError, match=r"fixed at \(640, 640\)"):
        configured("scrfd", weights=assets / "scrfd/scrfd_500m_kps.onnx", input_size=320).load(1)


def test_scrfd_uses_the_published_file_when_given_no_other(monkeypatch):
    monkeypatch.delenv("FACEGATE_ASSETS", raising=False)
    path = cache_folder() / "assets" / scrfd.WEIGHTS.path
    path.parent.mkdir(parents=True)
    path.touch()
    assert configured("scrfd").weight_files() == [path]


def test_the_declared_hashes_are_those_of_the_real_files(assets):
    for asset in [yunet.WEIGHTS, *mtcnn.WEIGHTS, *retinaface.WEIGHTS]:
        assert hashlib.sha256((assets / asset.path).read_bytes()).hexdigest() == asset.sha256


def test_importing_the_adapters_imports_no_runtime():
    script = (
        "from facegate.detectors import haar, lbp, mtcnn, mxnet_face, onnx_file, retinaface, scrfd, yunet;"
        "import sys; print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "facegate.detectors.yunet" in imported
    assert not imported & {"onnx", "onnxruntime", "skimage", "scipy", "pooch", "insightface", "mxnet"}


def test_the_shared_folders_do_not_hide_the_packages_that_they_are_named_for(tmp_path):
    (tmp_path / "mxnet.py").write_text("ORIGIN = 'outside'")
    script = (
        "from facegate.detectors.mxnet.runtime import import_mxnet;"
        "from facegate.detectors.onnx.graph import GraphProto;"
        "import onnx; print(import_mxnet().ORIGIN, GraphProto is onnx.GraphProto)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["outside", "True"]
