"""Remote workers and shards give what a local run gives."""

import shutil
import socket
import subprocess
import sys

import pytest

MANY = "jpeg = [90, 40]\ngaussian_noise = [0.01, 0.001]\nocclusion = [0, 20]\nresolution = [50]"
SERVER = [sys.executable, "-u", "-m", "execnet.script.socketserver"]


def findings(results):
    levels = [level | {"seconds_per_image": None} for level in results["levels"]]
    return levels, results["curves"], results["releases"], results["detectors"], results["problems"]


@pytest.fixture
def regressed(project):
    project.config(distortions=MANY)
    project.record()
    project.model("boxes = boxes[image.shape[0] < 80 :]")
    assert project.run().ret == 1
    return project


@pytest.fixture
def remote(tmp_path_factory):
    """Starts a socket worker on loopback, in a copy of a project that has no baselines."""
    servers = []

    def start(project):
        folder = tmp_path_factory.mktemp("machine") / "checkout"
        shutil.copytree(project.path, folder, ignore=shutil.ignore_patterns("baselines", "facegate-report"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        servers.append(subprocess.Popen([*SERVER, address], cwd=folder, stdout=subprocess.PIPE))
        assert any(b"Accept loop" in line for line in servers[-1].stdout)
        return ["--tx", f"socket={address}//chdir={folder}"]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def test_socket_workers_in_folders_of_their_own(regressed, remote):
    local = findings(regressed.results())
    assert regressed.run("--dist=load", *remote(regressed), *remote(regressed)).ret == 1
    assert findings(regressed.results()) == local

    shutil.rmtree("baselines")
    regressed.record("--dist=load", *remote(regressed), *remote(regressed))
    written = regressed.baselines()
    shutil.rmtree("baselines")
    regressed.record()
    assert regressed.baselines() == written


def test_socket_workers_with_different_models_fail(project, remote):
    project.config(distortions=MANY)
    first = remote(project)
    project.model("pass  # another")
    project.fails("the same model", arguments=["--snapshot-update", "--dist=load", *first, *remote(project)])


def test_a_socket_worker_that_still_has_the_old_model_fails(recorded, remote):
    old = remote(recorded)
    recorded.model("boxes = []")
    recorded.fails("the same model", arguments=["--dist=load", *old])


def shards(project, count):
    for index in range(1, count + 1):
        project.run(f"--facegate-shard={index}/{count}", f"--facegate-report=shard{index}")
    return [f"shard{index}/results.json" for index in range(1, count + 1)]


def test_three_shards_merge_to_a_single_run(regressed):
    local, files = findings(regressed.results()), shards(regressed, 3)
    assert all(regressed.results(f"shard{index}")["levels"] for index in (1, 2, 3))
    merged = regressed.cli("report", *reversed(files))
    assert merged.exit_code == 1
    assert "candidate regressed under resolution" in merged.output
    assert findings(regressed.results()) == local
    assert "lost face" in (regressed.path / "facegate-report/index.html").read_text()


def test_shards_that_do_not_add_up_fail(recorded):
    first, second = shards(recorded, 2)
    assert recorded.cli("report", first, second).exit_code == 0

    def refusal(*files):
        result = recorded.cli("report", *files)
        assert result.exit_code == 1
        assert "Failed" in (recorded.path / "facegate-report/summary.md").read_text()
        return result.output

    assert "shard 2/2 is missing" in refusal(first)
    shutil.copytree("shard1", "again")
    assert "more than once" in refusal(first, "again", second)
    recorded.write("cut.json", (recorded.path / second).read_text()[:500])
    damaged = recorded.cli("report", first, "cut.json")
    assert (damaged.exit_code, "cut.json is damaged" in damaged.output) == (1, True)
    recorded.run("--facegate-shard=1/2", "--facegate-report=part", "-k", "not 90")
    assert "only 2 of the matrix's 3" in refusal("part", second)
    recorded.model("pass  # another")
    recorded.run("--facegate-shard=2/2", "--facegate-report=other")
    assert "another model" in refusal(first, "other")
    recorded.config("[gate]\ntolerance = 0.5")
    recorded.run("--facegate-shard=2/2", "--facegate-report=other")
    assert "another config" in refusal(first, "other")


def test_more_shards_than_curves(recorded):
    assert recorded.run("--facegate-shard=3/3", "-n2").ret == 0
    assert recorded.cli("report", *shards(recorded, 3)).exit_code == 0
    assert recorded.run("--facegate-shard=0/3").ret == pytest.ExitCode.USAGE_ERROR


@pytest.fixture
def unlisted_weights(project):
    """The model reads a file that the config does not name."""
    project.write("weights.txt", "1")
    project.model("boxes = np.reshape(boxes, (-1, 5)) * [1, 1, 1, 1, float(open('weights.txt').read())]")
    project.record()
    return project


def test_shards_that_ran_other_weights_do_not_merge(unlisted_weights):
    project = unlisted_weights
    first, second = shards(project, 2)
    project.write("weights.txt", "0.9")
    project.run("--facegate-shard=2/2", "--facegate-report=other")
    assert "another model of candidate than the other shards" in project.cli("report", first, "other").output
    project.write("weights.txt", "1.0001")  # as another GPU would
    project.run("--facegate-shard=2/2", "--facegate-report=other")
    assert (
        project.cli("report", first, "other").exit_code == project.cli("report", first, second).exit_code == 0
    )


@pytest.mark.parametrize("up_to_date", [0, 1])
def test_remote_workers_with_other_weights_fail(unlisted_weights, remote, up_to_date):
    project = unlisted_weights
    workers = remote(project)
    project.write("weights.txt", "0.9")
    workers += remote(project) if up_to_date else []
    before = project.baselines()
    project.fails("the same model", arguments=["--snapshot-update", "--dist=load", *workers])
    assert project.baselines() == before


def test_shards_carry_what_only_the_whole_matrix_shows(project):
    project.photos(40)
    project.record()
    project.model("boxes = boxes * (image.shape[1] > 122)")
    assert project.cli("run").exit_code == 1
    whole = project.results()["releases"]
    for index in 1, 2:
        assert project.cli("run", f"--shard={index}/2", f"--output=shard{index}").exit_code == 0
    assert project.cli("report", "shard1", "shard2").exit_code == 1
    assert project.results()["releases"] == whole
