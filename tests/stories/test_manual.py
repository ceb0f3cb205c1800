"""Every Python example of the manual runs as it is printed."""

import io
import itertools
import json
import re
import runpy
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from PIL import Image

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.gate.run import run_gate

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
DEMO = '[dataset]\nformat = "demo"\n'
HAAR = '[detectors.opencv]\nkind = "haar"\nscale_factor = 1.2\n'
SQUARES = '[dataset]\nlabels = "faces.csv"\nimages = "photos"\n'
PERL = r"""#!/usr/bin/env perl
$| = 1;
while (my ($width, $height) = split " ", <STDIN> // "") {
    read STDIN, my $pixels, 3 * $width * $height;
    my @boxes;
    for my $i (0 .. $width * $height - 1) {
        next if vec($pixels, 3 * $i + 1, 8) - vec($pixels, 3 * $i, 8) < 60;
        my ($x, $y) = ($i % $width, int($i / $width));
        my $box = $boxes[$x / 38] //= [$x, $y, 0, 0];
        @$box[2, 3] = ($x + 1, $y + 1);
    }
    print "[", join(",", map { "[" . join(",", @$_) . "]" } @boxes[0, 1]), "]\n";
}
"""


@pytest.fixture
def server(project):
    """It finds the green squares, and refuses every third request."""
    find, requests = runpy.run_path("model.py")["find"], itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            image = Image.open(io.BytesIO(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if next(requests) % 3 else 503)
            self.end_headers()
            self.wfile.write(json.dumps(find(np.asarray(image))).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        Thread(target=running.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{running.server_port}"
        running.shutdown()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def examples(*, modules):
    """An example that starts with a file name is a module, which a config on its page calls."""
    return [
        pytest.param(page, code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
        if bool(re.match(r"# \w+\.py\n", code)) == modules
    ]


@pytest.mark.parametrize(("page", "code"), examples(modules=False))
def test_a_script(page, code, recorded, request, capsys):
    if "yunet" in code:
        request.getfixturevalue("assets")
    given = {"image": load_dataset(DatasetConfig(format="demo")).samples[0].load()}
    names = dict(given)
    exec(code, names)
    assert names.keys() > {*given, "__builtins__"}
    assert "False" not in capsys.readouterr().out


@pytest.mark.parametrize(("page", "code"), examples(modules=True))
def test_a_module(page, code, project, request):
    module = re.match(r"# (\w+)\.py", code)[1]
    [table] = [table for table in blocks(page, "toml") if f'"{module}:' in table]
    dataset = DEMO
    if module == "remote":
        table, dataset = table.replace("localhost:8000", request.getfixturevalue("server")), SQUARES
    elif module == "program":
        project.write("detect-faces", PERL)
        (project.path / "detect-faces").chmod(0o755)
        dataset = SQUARES
    elif module == "insight":
        shutil.copy(request.getfixturevalue("assets") / "scrfd/scrfd_500m_kps.onnx", "det_500m.onnx")
    project.write(f"{module}.py", code)
    rest = "[distortions]\njpeg = [90]\n" if "[detectors." in table else HAAR
    project.write("facegate.toml", dataset + rest + table)
    assert run_gate("facegate.toml", update=True, workers=1).passed
    results = run_gate("facegate.toml", workers=1)
    assert results.passed
    assert results.levels[0].metrics["recall"] > 0.5
