import hashlib
import io
import socket
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from facegate.detectors import DetectorError
from facegate.detectors.assets import RESEARCH_ONLY, Asset, cache_folder, fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.starts.append(start)
        if server.refusals:
            self.send_response(server.refusals.pop(0))
            self.send_header("Retry-After", "7")
            self.end_headers()
            return
        status = server.status
        if start:
            status = 206 if start < len(server.body) else 416
        self.send_response(status)
        self.send_header("Content-Length", str(len(server.body[start:]) + server.withheld))
        self.end_headers()
        self.wfile.write(server.body[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    monkeypatch.delenv("FACEGATE_ASSETS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=asked.append, time=time.time))
    return asked


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.withheld = 0, 200, 0
        server.ranges, server.starts = False, []
        server.refusals, server.cuts = (
            [],
            [],
        )  # the first answers' statuses, and the bytes that they break off at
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
    remains = cache_folder() / "assets/val.partial/val"
    remains.mkdir(parents=True)
    (remains / "half.jpg").touch()
    fetch(publish(server, zipped("val/1.jpg"), "val", member="val"))
    assert cached_files() == ["val/1.jpg"]


def test_a_busy_server_is_asked_again_when_it_says(server, pauses):
    server.refusals = [429, 503]
    assert fetch(publish(server)).read_bytes() == b"weights"
    assert pauses == [7, 7]


@pytest.mark.parametrize(("status", "requests"), [(429, 7), (404, 1)])
def test_a_lasting_refusal_is_an_error(server, status, requests):
    server.status = status
    with pytest.raises(DetectorError, match=f"Cause: .*{status}"):
        fetch(publish(server))
    assert server.requests == requests


def test_a_download_resumes_for_as_long_as_it_advances(server):
    server.ranges, server.cuts = True, [10] * 20
    assert fetch(publish(server, bytes(range(205)))).read_bytes() == bytes(range(205))
    assert server.starts == list(range(0, 201, 10))
    assert not any(path.is_file() for path in (cache_folder() / "downloads").rglob("*"))


def test_a_download_starts_over_if_the_server_has_no_ranges(server):
    server.cuts = [3, 5]
    assert fetch(publish(server)).read_bytes() == b"weights"
    assert server.requests == 3


@pytest.mark.parametrize(
    ("left", "starts"), [(b"wei", [3]), (b"weights", [7]), (b"???", [3, 0]), (b"far too long", [12, 0])]
)
def test_the_next_run_resumes_unless_what_was_left_is_damaged(server, left, starts):
    asset = publish(server)
    server.ranges, server.cuts = True, [3, 0, 0, 0]
    with pytest.raises(DetectorError, match="keeps breaking off"):
        fetch(asset)
    [unfinished] = (cache_folder() / "downloads/model").iterdir()
    assert unfinished.read_bytes() == b"wei"
    unfinished.write_bytes(left)
    server.starts.clear()
    assert fetch(asset).read_bytes() == b"weights"
    assert server.starts == starts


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
