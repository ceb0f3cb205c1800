"""Worse models that try to get past the default rule, and models that are as good."""

import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from facegate.evaluation.gate.run import run_gate

NUMBER = "image.shape[1] - 120"
BY_SIZE = "boxes.sort(key=lambda box: box[4]); "


@pytest.fixture
def release(project):
    """Records one model, and gives the release's result for another."""
    project.photos(40)

    def judge(candidate, baseline="pass"):
        if baseline:
            project.model(baseline)
            assert run_gate("facegate.toml", update=True, workers=1)
        project.model(candidate)
        results = run_gate("facegate.toml", workers=1)
        assert results.passed != results.releases[0].failed
        return results.releases[0]

    return judge


def test_a_model_that_is_blind_on_a_few_images(project, release):
    result = release(f"if {NUMBER} < 3: return []")
    assert (result.verdict, result.cause, result.lost, result.gained) == ("regressed", None, 27, 0)
    project.fails("recall fell from 100.0% to 92.5%", "27 lost and 0 gained").assert_outcomes(
        passed=5, failed=1
    )


def test_more_damage_does_not_excuse_short_boxes(release):
    short = "boxes = np.array(boxes) - [0, 0, 0, 1, 0]"
    assert release(short).verdict == release(f"{short} if {NUMBER} > 2 else []", None).verdict == "regressed"


@pytest.mark.parametrize("images", [6, 40])
def test_a_group_that_is_traded_for_another(project, release, images):
    project.photos(images)
    result = release(BY_SIZE + "del boxes[0]", baseline=BY_SIZE + "del boxes[1]")
    assert (result.verdict, result.lost) == ("regressed", result.gained)
    assert 'recall in the group "site: outdoors" fell from 100.0% to 0.0%' in result.message
    assert "improved" not in {row.verdict for row in run_gate("facegate.toml", workers=1).judged}


def test_small_faces_that_are_traded_for_larger_ones(project, release):
    labels = (project.path / "faces.csv").read_text().splitlines()
    rows = [row.split(",") for row in labels[1:]]
    for row in rows[::3]:
        row[4] = str(int(row[4]) - 1)  # 15 px tall
    project.write("faces.csv", "\n".join(["image,x1,y1,x2,y2", *(",".join(row[:5]) for row in rows)]))
    result = release(BY_SIZE + "del boxes[0]", baseline=BY_SIZE + "del boxes[2]")
    assert result.verdict == "regressed"
    assert '"face height: under 16 px" fell from 100.0% to 0.0%' in result.message


def test_cocos_attributes_are_groups_in_any_letter_case(project, release):
    rows = [row.split(",") for row in (project.path / "faces.csv").read_text().splitlines()[1:]]
    annotations = [
        {
            "image_id": int(name[:-4]),
            "bbox": [int(x1), int(y1), int(x2) - int(x1), int(y2) - int(y1)],
            "attributes": {
                "light": ["Day", "day "][index % 2] if site == "outdoors" else "night",
                "posed": True,
            },
        }
        for index, (name, x1, y1, x2, y2, site) in enumerate(rows)
    ]
    images = [{"id": number, "file_name": f"{number}.png"} for number in range(40)]
    project.write("faces.json", json.dumps({"images": images, "annotations": annotations}))
    project.config(dataset='[dataset]\nformat = "coco"\nlabels = "faces.json"\nimages = "photos"')
    result = release(BY_SIZE + "del boxes[0]", baseline=BY_SIZE + "del boxes[1]")
    assert '"light: day"' in result.message
    groups = {(group.attribute, group.value): group for group in result.groups}
    assert (groups["light", "Day"].faces, groups["posed", "true"].faces) == (40, 120)
    assert groups["light", "Day"].interval == pytest.approx((0, 0.088), abs=0.001)


def test_false_boxes_that_double_on_images_without_faces(project, release):
    for number in range(8):
        Image.new("RGB", (200 + number, 80)).save(f"photos/empty{number}.png")
    empty = "".join(f"empty{number}.png,,,,,\n" for number in range(8))
    project.write("faces.csv", (project.path / "faces.csv").read_text() + empty)
    false = "boxes += [[0, 0, 2, 2, 0.01]] * ({} if image.shape[1] >= 200 else 2)"
    result = release(false.format(2), baseline=false.format(1))
    assert result.verdict == "regressed"
    assert "false boxes per image on images without faces rose from 1.00 to 2.00" in result.message


def test_a_retrained_model_may_have_a_false_box_on_the_one_image_without_faces(project, release):
    Image.new("RGB", (200, 80)).save("photos/empty.png")
    project.write("faces.csv", (project.path / "faces.csv").read_text() + "empty.png,,,,,\n")
    project.config(distortions="jpeg = [50, 60, 70, 80, 90]")
    false = f"boxes += [[0, 0, 2, 2, 0.01]] * (({NUMBER}) % 2 == {{}})"
    assert release(false.format(0), baseline=false.format(1)).verdict == "pass"


WITH_THRESHOLD = (
    "boxes += [[60 + 4 * n, 0, 62 + 4 * n, 2, 0.03 * n + image.shape[1] / 1e4] for n in range(1, 8)]; "
    "boxes = [[*box[:4], box[4] * {scale}] for box in boxes if box[4] >= {threshold}]"
)


@pytest.mark.parametrize(
    ("threshold", "scale", "words"),
    [
        (0.04, 1, ["false boxes per image rose from 2.00 to 7.00", "lowered; a threshold of 0.19 would"]),
        (0.3, 1, ["recall fell", "raised; a threshold of 0.192 would"]),
        (0.04, 100, ["lowered; a threshold of 19 would", "another scale"]),
    ],
)
def test_the_same_model_at_another_threshold(release, threshold, scale, words):
    baseline = WITH_THRESHOLD.format(threshold=0.18, scale=1)
    result = release(WITH_THRESHOLD.format(threshold=threshold, scale=scale), baseline)
    assert (result.verdict, result.cause) == ("regressed", "threshold")
    assert [phrase for phrase in words if phrase not in result.message] == []


def test_a_threshold_is_not_blamed_for_more_than_it_explains(release):
    candidate = WITH_THRESHOLD.format(threshold=0.3, scale=1) + f"; boxes = boxes * ({NUMBER} > 3)"
    result = release(candidate, WITH_THRESHOLD.format(threshold=0.18, scale=1))
    assert (result.verdict, result.cause) == ("regressed", None)


def test_scores_on_another_scale_pass_and_are_mentioned(project, release):
    assert release("boxes = np.array(boxes) * [1, 1, 1, 1, 100]").verdict == "pass"
    assert "another scale" in project.cli("run").output


def test_a_model_that_is_as_good_passes_with_a_bound(project, release):
    misses = BY_SIZE + f"boxes = [box for n, box in enumerate(boxes) if ({NUMBER}) % 20 != n + {{}}]"
    result = release(misses.format(5), baseline=misses.format(0))
    assert (result.verdict, result.lost, result.gained) == ("pass", 18, 18)
    assert 0.04 < result.recall_bound < 0.06
    assert re.search(r"recall fell by at most [45]\.\d points", project.cli("run").output)


def test_too_few_images_are_inconclusive_and_not_recorded(project, release):
    project.photos(6)
    result = release(f"if {NUMBER} == 0: return []", baseline=f"if {NUMBER} == 1: return []")
    assert result.verdict == "inconclusive"
    assert re.search(r"About \d+0 images or videos", result.message)
    project.fails("inconclusive", arguments=["--snapshot-update"])


@pytest.mark.parametrize(
    "jitter", ["-0.001", "np.random.default_rng(1).normal(0, [1e-3] * 4 + [1e-7], (3, 5))"]
)
def test_jitter_of_boxes_on_half_pixels_is_no_regression(release, jitter):
    halves = "boxes = np.array(boxes) * [1, 1, 1, 1, 0] + [-0.5, -0.5, -0.5, -0.5, 0.5]"
    result = release(f"{halves} + {jitter}", baseline=halves)
    assert (result.verdict, result.metrics) == ("pass", result.baseline)


def test_limits_and_requirements_take_a_group_a_level_and_any_metric(project, release):
    def gate(rules):
        project.config(rules, distortions="jpeg = [90, 40]\nresolution = [50, 90]")
        return run_gate("facegate.toml", workers=1)

    project.config(distortions="jpeg = [90, 40]\nresolution = [50, 90]")
    assert release("boxes = boxes * (image.shape[0] > 50)").failed
    waived = '[[gate.limits]]\ndistortion = "resolution"\nlevel = 50\ntolerance = 0.999\n'
    project.model(BY_SIZE + "boxes = boxes[2 * (image.shape[0] < 50) :]")
    assert not gate("")
    assert gate(waived)
    assert "site: outdoors" in repr(
        gate(waived + '[[gate.limits]]\ngroup = "Site=Outdoors"\ntolerance = 0.5')
    )
    required = waived + '[[gate.require]]\ngroup = "site: {}"\nmetric = "recall"\nat_least = 0.4'
    assert gate(required.format("indoors"))
    assert 'group "site: outdoors" is 0.0%' in repr(gate(required.format("outdoors")))
    assert "did you mean 'site: indoors'" in repr(gate(required.format("indors")))

    project.model("boxes += [[0, 0, 2, 2, 0.01]] * 2")
    false_boxes = (
        '[gate]\ntolerance = 0.5\n[[gate.limits]]\nmetric = "false_positives_per_image"\ntolerance = {}'
    )
    assert [bool(gate(false_boxes.format(limit))) for limit in (2, 1.5)] == [True, False]


@pytest.fixture
def changed_dataset(project):
    """Five images are added, two removed, one renamed, and one wrong label is mended."""
    project.photos(45)
    header, *rows = (project.path / "faces.csv").read_text().splitlines()
    project.write("faces.csv", "\n".join([header, *rows[:30], *rows[31:120]]))
    project.write("weather.py", "GAIN = 1\ndef dim(image, level): return image // GAIN")
    project.config(distortions='jpeg = [40]\nocclusion = [10]\ndim = {call = "weather:dim", levels = [1]}')
    project.record()
    shutil.move("photos/5.png", "photos/z.png")
    project.write("faces.csv", re.sub(r"\n5\.png", "\nz.png", "\n".join([header, *rows[6:]])))
    return project


def test_after_a_change_to_the_dataset_the_same_model_passes(changed_dataset):
    result = changed_dataset.run()
    assert result.ret == 0
    changes = "added (40.png*2 more)*removed (0.png and 1.png)*renamed (z.png)*labels changed (10"
    result.stdout.fnmatch_lines([f"*{changes}*the 38 images that both have; 5 of today's are left out*"])
    result.stdout.fnmatch_lines(["*the 37 images that both have with the same labels, under occlusion*"])
    assert all(level["metrics"] == level["baseline"] for level in changed_dataset.results()["levels"])
    changed_dataset.record()
    assert json.loads(changed_dataset.baselines()["candidate/clean.json"])["dataset"]["images"] == 43


def test_after_it_a_worse_model_neither_passes_nor_is_recorded(changed_dataset):
    before = changed_dataset.baselines()
    changed_dataset.model(f"if {NUMBER} in (5, 6, 7): return []")
    changed_dataset.fails("regressed")
    changed_dataset.fails("Nothing of candidate was recorded", arguments=["--snapshot-update"])
    assert changed_dataset.baselines() == before


def test_after_it_a_milder_distortion_is_still_noticed(changed_dataset):
    changed_dataset.write("weather.py", "GAIN = 2\ndef dim(image, level): return image // GAIN")
    changed_dataset.fails("it gives other pixels")


def test_copies_of_one_picture_are_each_compared_once(project):
    shutil.copy("photos/0.png", "photos/copy.png")
    project.write("faces.csv", (project.path / "faces.csv").read_text() + "copy.png,6,8,22,24,outdoors\n")
    project.record()
    results = run_gate("facegate.toml", workers=1)
    assert results.passed
    assert np.isclose(results.levels[0].baseline["precision"], 19 / 21)


def test_a_retrained_model_that_is_blind_on_a_few_images(project, release):
    project.config(distortions="brightness = [42, 44, 46, 48, 50, 52, 54, 56, 58, 60]")
    misses = BY_SIZE + f"boxes = boxes[({NUMBER}) % 3 == {{}} :]"
    result = release(misses.format(0) + f"; boxes = boxes * ({NUMBER} > 3)", baseline=misses.format(1))
    assert result.verdict == "regressed"
    assert "of the faces that a model is sure of" in result.message
