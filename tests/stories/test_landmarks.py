"""Points that got worse do not pass, with or without labels for them."""

import pytest

from facegate.evaluation.gate.run import run_gate

PLACES = [(0.3, 0.35), (0.7, 0.35), (0.5, 0.55), (0.35, 0.75), (0.65, 0.75)]
POINTS = (
    "rows = np.reshape(boxes, (-1, 5)); sizes = rows[:, None, 2:4] - rows[:, None, :2]; "
    f"points = rows[:, None, :2] + sizes * {PLACES}; "
    "chance = np.random.default_rng(int(image.sum())); {change}; "
    "boxes = dict(boxes=rows[:, :4], scores=rows[:, 4], landmarks=points)"
)
LEVELS = "jpeg = [90]\nresolution = [75]\nrotation = [90]"
DAMAGES = {
    "zeroed": "points *= 0",
    "swapped": "points = points[:, [1, 0, 2, 4, 3]]",
    "shifted": "points += sizes * [0.05, 0]",
    "jittered": "points += sizes * chance.normal(0, 0.05, points.shape)",
    "gone": "points = None",
}


def gate(**options):
    return run_gate("facegate.toml", workers=1, **options)


def with_points(project, change="pass"):
    project.model(POINTS.format(change=change))


def label_points(project):
    header, *rows = (project.path / "faces.csv").read_text().splitlines()
    header += "".join(f",landmark_{number}_x,landmark_{number}_y" for number in range(1, 6))
    for place, row in enumerate(rows):
        x1, y1, x2, y2 = map(int, row.split(",")[1:5])
        rows[place] += "".join(f",{x1 + (x2 - x1) * x},{y1 + (y2 - y1) * y}" for x, y in PLACES)
    project.write("faces.csv", "\n".join([header, *rows]))


@pytest.mark.parametrize("labels", ["points", "boxes", "none"])
def test_damaged_points_fail(project, labels):
    project.photos(12)
    unlabelled = {"dataset": '[dataset]\nimages = "photos"\n'} if labels == "none" else {}
    project.config(distortions="jpeg = [90]", **unlabelled)
    if labels == "points":
        label_points(project)
    with_points(project)
    assert gate(update=True)
    assert gate()
    for name, change in DAMAGES.items():
        with_points(project, change)
        [release] = gate().releases
        assert (name, release.verdict in ("regressed", "inconclusive")) == (name, True)
        assert "landmark error" in release.message or "points lie" in release.message
        assert not gate(update=True)


def test_the_error_is_in_sizes_of_the_face_and_follows_the_distortions(project):
    label_points(project)
    project.config(distortions=LEVELS)
    with_points(project, "points += sizes * [0.12, 0]")
    errors = {row.distortion: row.metrics for row in gate(update=True).levels}
    assert errors["clean"]["landmark_error"] == pytest.approx(0.12, abs=0.003)
    assert errors["clean"]["landmark_failures"] == 1
    assert errors["resolution"]["landmark_error"] == pytest.approx(0.12, abs=0.03)
    assert errors["rotation"]["landmark_error"] > 0.2  # this model's points do not turn with the face


def test_the_report_draws_the_points_and_shards_judge_them(project):
    project.photos(12)
    label_points(project)
    with_points(project)
    project.record("-n2")
    with_points(project, DAMAGES["shifted"])
    for index in 1, 2:
        project.cli("run", "--quick", f"--shard={index}/2", f"--output=shard{index}")
    result = project.cli("report", "shard1", "shard2")
    assert (result.exit_code, "landmark error rose from 0.001 to 0.05" in result.output) == (1, True)
    page = (project.path / "facegate-report/index.html").read_text(encoding="utf-8")
    assert "worse points in" in page
    assert 'aria-label="landmark error against' in page
    assert "baseline_landmark_error" in (project.path / "facegate-report/tables/levels.csv").read_text()


def test_against_a_baseline_without_points_the_boxes_are_gated_alone(recorded):
    with_points(recorded, DAMAGES["zeroed"])
    result = recorded.cli("run")
    assert (result.exit_code, "points of candidate were not gated" in result.output) == (0, True)
    with_points(recorded)
    recorded.record()
    with_points(recorded, DAMAGES["zeroed"])
    assert not gate()


def test_another_number_of_points_cannot_be_compared(project):
    with_points(project)
    assert gate(update=True)
    with_points(project, "points = points[:, :2]")
    assert "points cannot be compared" in repr(gate())
    project.config('[[gate.limits]]\nmetric = "landmark_error"\ntolerance = "watch"')
    assert gate()


def test_limits_and_requirements(project):
    label_points(project)
    project.config('[[gate.require]]\nmetric = "landmark_error"\nat_most = 0.08')
    assert "no face with points" in repr(gate(update=True).levels[0])
    with_points(project)
    assert gate(update=True)
    with_points(project, DAMAGES["shifted"])
    for limit, passes in (0.07, True), (0.02, False):
        project.config(f'[[gate.limits]]\nmetric = "landmark_error"\ntolerance = {limit}')
        assert gate().passed == passes
