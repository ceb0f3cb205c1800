"""More workers on threads give the same verdict, and repeat none of one another's work."""

import pytest

from facegate.evaluation.gate.measure import pairing
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference import images

WITH_POINTS = (
    "rows = np.reshape(boxes, (-1, 5)); points = rows[:, None, :2] + np.arange(2, 12).reshape(5, 2); "
    "boxes = dict(boxes=rows[:, :4], scores=rows[:, 4], landmarks=points + image[0, 0, 0] / 100)"
)
LOSES_SOME = f"boxes = boxes[image.shape[1] % 4 == 0 :]; {WITH_POINTS}"


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)

    def counted(*arguments):
        calls.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(module, name, counted)
    return calls


@pytest.mark.parametrize("labels", ['labels = "faces.csv"', ""])
def test_the_clean_images_are_scored_once_for_all_workers(project, monkeypatch, labels):
    project.photos(20)
    project.config(dataset=f'[dataset]\nimages = "photos"\n{labels}', distortions="jpeg = [90, 70, 50, 40]")
    project.model(WITH_POINTS)
    assert run_gate("facegate.toml", update=True)
    project.model(LOSES_SOME)
    alone = run_gate("facegate.toml", workers=1)
    scored = calls_of(monkeypatch, pairing, "CleanReference")
    together = run_gate("facegate.toml", workers=4)
    assert len(scored) == 1
    assert "landmark_error" in alone.levels[-1].metrics
    assert [(one.verdict, one.metrics, one.baseline) for one in together.levels] == [
        (one.verdict, one.metrics, one.baseline) for one in alone.levels
    ]
    assert together.releases[0].message == alone.releases[0].message


@pytest.mark.parametrize(
    "command", [["run"], ["report", "facegate-report"], ["compare", "model:find", "candidate"]]
)
def test_a_command_reads_the_dataset_once(recorded, monkeypatch, command):
    assert recorded.cli("run").exit_code == 0
    loads = calls_of(monkeypatch, images, "load_dataset")
    assert recorded.cli(*command).exit_code == 0
    assert len(loads) == 1
    assert "data:image/jpeg" in (recorded.path / "facegate-report/index.html").read_text(encoding="utf-8")
