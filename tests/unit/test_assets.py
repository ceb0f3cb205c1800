import hashlib
import io
import socket
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from facegate.detectors import DetectorError
from facegate.detectors.assets import RESEARCH_ONLY, Asset, cache_folder, fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    monkeypatch.delenv("FACEGATE_ASSETS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(
        pooch.get_logger(), "handlers", []
    )  # it keeps the stderr of whichever test came first


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.withheld = 0, 200, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def publish(server, body=b"weights", path="model/net.onnx", **details):
    server.body = body
    return Asset(
        path, f"http://127.0.0.1:{server.server_port}/file", hashlib.sha256(body).hexdigest(), **details
    )


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, name)
    return buffer.getvalue()


def cached_files():
    root = cache_folder() / "assets"
    files = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return sorted(path.relative_to(root).as_posix() for path in files)


def test_downloads_once_and_shows_terms_and_progress(server, capfd):
    asset = publish(server, terms=RESEARCH_ONLY)
    assert fetch(asset) == fetch(asset) == cache_folder() / "assets/model/net.onnx"
    assert fetch(asset).read_bytes() == b"weights"
    assert server.requests == 1
    shown = capfd.readouterr().err
    assert RESEARCH_ONLY in shown
    assert "100%" in shown


def test_the_users_folder_comes_before_the_cache(server, tmp_path, monkeypatch):
    asset = publish(server, path="net.onnx")
    monkeypatch.setenv("FACEGATE_ASSETS", str(tmp_path))
    assert fetch(asset).is_relative_to(cache_folder())
    (tmp_path / "net.onnx").write_bytes(b"mine")
    assert fetch(asset).read_bytes() == b"mine"


def test_a_damaged_cached_file_is_downloaded_again(server):
    asset = publish(server)
    fetch(asset).write_bytes(b"weigh")
    assert fetch(asset).read_bytes() == b"weights"


@pytest.mark.parametrize(("fault", "value"), [("body", b"other"), ("status", 404), ("withheld", 10)])
def test_a_bad_download_is_refused_and_leaves_nothing(server, fault, value):
    asset = publish(server)
    setattr(server, fault, value)
    with pytest.raises(DetectorError, match=r"model/net\.onnx"):
        fetch(asset)
    assert cached_files() == []


@pytest.mark.parametrize(
    ("member", "expected"), [("val", ["set/kept/a/1.jpg", "set/kept/b.jpg"]), ("val/b.jpg", ["set/kept"])]
)
def test_only_the_member_of_an_archive_is_kept(server, member, expected):
    asset = publish(server, zipped("val/a/1.jpg", "val/b.jpg", "value.txt"), "set/kept", member=member)
    assert fetch(asset) == fetch(asset)
    assert cached_files() == expected
    assert server.requests == 1


def test_an_archive_without_the_member_is_an_error(server):
    with pytest.raises(DetectorError, match="holds no val"):
        fetch(publish(server, zipped("value.txt"), member="val"))
    assert cached_files() == []


def test_the_remains_of_a_killed_download_are_not_used(server):
    remains = cache_folder() / "assets/val.partial/unpacked/val"
    remains.mkdir(parents=True)
    (remains / "half.jpg").touch()
    fetch(publish(server, zipped("val/1.jpg"), "val", member="val"))
    assert cached_files() == ["val/1.jpg"]


def test_offline_it_says_which_file_to_put_where(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGATE_ASSETS", str(tmp_path))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        asset = replace(publish(server), url=f"http://127.0.0.1:{deaf.getsockname()[1]}/net.onnx")
        with pytest.raises(DetectorError) as raised:
            fetch(asset)
    for part in (asset.url, asset.sha256, f"{tmp_path}/model/net.onnx"):
        assert part in str(raised.value)


def test_workers_that_start_together_download_once(server):
    asset = publish(server, zipped(*(f"val/{number}" for number in range(200))), "val", member="val")
    script = "from facegate.detectors.assets import Asset, fetch; print(); input();"
    script += f"print(len([*fetch({asset!r}).iterdir()]))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    workers = [subprocess.Popen([sys.executable, "-uc", script], **pipes) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write("go\n")
    assert [worker.communicate()[0] for worker in workers] == ["200\n"] * 3
    assert server.requests == 1
