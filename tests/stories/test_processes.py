"""A detector's process never hangs the run in silence, outlives it, or stays loaded for nothing."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from facegate.detectors.haar import Haar
from facegate.evaluation.gate.run import run_gate

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc")

WITH_POOL = """
import multiprocessing, os, time
pool = multiprocessing.get_context("fork").Pool(2)

def detect(image):
    pool.apply_async(time.sleep, [600])
    with open("pids.tmp", "w") as file:
        print(os.getpid(), *(child.pid for child in multiprocessing.active_children()), file=file)
    os.replace("pids.tmp", "pids")
    {fault}
"""
COMMAND = [sys.executable, "-c", "from facegate.evaluation.cli import main; main()", "run", "-n1"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def all_gone():
    return not any(map(alive, Path("pids").read_text().split()))


@pytest.mark.parametrize(("fault", "cause"), [("time.sleep(600)", "hung"), ("os._exit(3)", "exit status 3")])
def test_a_detector_with_a_forked_pool_that_hangs_or_crashes(project, fault, cause):
    project.write("model.py", WITH_POOL.format(fault=fault))
    project.config("[gate]\ntime_limit = 2", distortions='clean = "default"')
    project.fails("on image 0.png at clean 0", cause)
    wait_until(all_gone)


@pytest.mark.parametrize(
    ("command", "sent", "copies"),
    [
        ([sys.executable, "-m", "pytest"], signal.SIGTERM, ""),
        (COMMAND, signal.SIGKILL, ""),
        (COMMAND, signal.SIGINT, ""),
        (COMMAND, signal.SIGINT, "copies = 1"),
        ([sys.executable, "-m", "pytest", "-n2"], signal.SIGKILL, "copies = 1"),
        ([sys.executable, "-m", "pytest", "-n2"], signal.SIGINT, "copies = 1"),
    ],
)
def test_no_process_outlives_the_run(project, command, sent, copies):
    project.config(detector=f'[detectors.candidate]\nkind = "python"\ncall = "model:detect"\n{copies}')
    project.write("model.py", WITH_POOL.format(fault="time.sleep(600)"))
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(Path("pids").exists)
        run.send_signal(sent)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode != 0
    wait_until(all_gone)


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_detector_that_is_stuck_is_named_without_a_time_limit(project, workers):
    project.write(
        "conftest.py", "from facegate.evaluation.gate.execution import progress\nprogress.QUIET_SECONDS = 0.3"
    )
    project.config(distortions='clean = "default"')
    project.model("if image.shape[1] == 123: time.sleep(2)")
    result = project.pytester.runpytest_subprocess("--snapshot-update", workers)
    result.stdout.fnmatch_lines(["*candidate has been on image 3.png at clean 0 for *"])


def test_one_model_is_loaded_at_a_time_and_none_during_other_tests(project):
    count = "sum(os.path.exists(f'/proc/{pid}') for pid in set(open('loaded').read().split()))"
    project.model(f"print(os.getpid(), file=open('loaded', 'a'), flush=True); assert {count} == 1")
    project.write("test_later.py", f"import os\ndef test_none_is_loaded(): assert {count} == 0")
    project.config(
        detector="".join(
            f'[detectors.{name}]\nkind = "python"\ncall = "model:detect"\nfiles = ["{name}"]\n'
            for name in "abc"
        )
    )
    for name in "abc":
        project.write(name, "")
    project.record()
    assert len(set(Path("loaded").read_text().split())) == 3
    assert run_gate("facegate.toml", workers=1)


def test_workers_load_built_in_models_one_at_a_time(project, monkeypatch):
    loading, together = [], []

    def load(self, threads):
        loading.append(self)
        time.sleep(0.2)
        together.append(len(loading))
        loading.pop()
        return lambda image: np.empty((0, 5))

    monkeypatch.setattr(Haar, "load_with_points", load)
    project.config(detector='[detectors.a]\nkind = "haar"')
    run_gate("facegate.toml", workers=3)
    assert set(together) == {1}
