"""Bounds, the working range, gaps and hard faces, from tables of which faces were found."""

import numpy as np
import pytest
from scipy.stats import binomtest

from facegate.evaluation.datasets import Sample
from facegate.evaluation.gate.evidence import Hits, Survey, SurveyedCurve, agreed_labels, faces_of
from facegate.evaluation.gate.evidence.groups import group_faces
from facegate.evaluation.gate.outcome import profile_of
from facegate.evaluation.gate.outcome.ranking import AtEqualFalseBoxes, Pooled
from facegate.evaluation.metrics.bounds import Ratio


def samples(heights, **attributes):
    """One image for each row of heights. An attribute has a row of values for each."""
    return [
        Sample(
            f"{n}.png",
            640,
            480,
            str(n),
            np.reshape([[0, 0, height, height] for height in row], (-1, 4)).astype(float),
            np.empty((0, 4)),
            None,
            {name: tuple(values[n]) for name, values in attributes.items()},
        )
        for n, row in enumerate(heights)
    ]


def profile(images, clean, levels=None, *, sides=None, unchanged=0, counted=None, **settings):
    def hits(found, counted=None):
        found = np.ravel(found).astype(bool)
        counted = np.ones_like(found) if counted is None else np.ravel(counted)
        return Hits(found=found & counted, counted=counted)

    curves = {"clean": SurveyedCurve(levels=[(0, hits(clean))], sides=[], unchanged=0)}
    if levels:
        own = [(level, hits(found, counted)) for level, found in levels.items()]
        curves["fog"] = SurveyedCurve(levels=own, sides=sides or [list(levels)], unchanged=unchanged)
    groups, faces = group_faces(images), faces_of(images)
    return profile_of(
        Survey(detector="d", identity={}, groups=groups, faces=faces, curves=curves, **settings)
    )


def first(count, of=100):
    return np.arange(of) < count


@pytest.mark.parametrize(("found", "faces"), [(0, 9), (13, 13), (1, 2), (90, 100), (999, 1000)])
def test_single_faces_get_clopper_and_pearsons_interval(found, faces):
    interval = Ratio(first(found, faces).astype(float), np.ones(faces)).interval()
    assert interval == pytest.approx(tuple(binomtest(found, faces).proportion_ci()), abs=1e-5)


def test_the_faces_of_one_image_prove_no_more_than_one_face():
    found = first(18, 20).astype(float)
    crowds, singles = Ratio(50 * found, np.full(20, 50)), Ratio(found, np.ones(20))
    assert np.allclose(crowds.interval(), singles.interval())


def test_a_further_miss_never_raises_the_bound():
    faces = np.random.default_rng(0).integers(1, 30, 40).astype(float)
    bounds = [Ratio(faces - first(misses, 40), faces).lower_bound(0.95) for misses in range(40)]
    assert bounds == sorted(bounds, reverse=True)


def test_a_range_ends_at_the_first_doubt_and_says_what_lies_beyond():
    levels = {1: first(100), 2: first(92), 3: first(100), 4: first(70), 5: first(100)}
    [span] = profile(samples([[30]] * 100), first(100), levels).spans
    assert (span.low, span.high) == (0, 1)
    assert [(edge.sure, edge.likely, edge.fails) for edge in span.edges] == [(1, 3, 4)]


@pytest.mark.parametrize(
    ("settings", "ends"),
    [
        ({"sides": [[40, 30], [60]], "unchanged": 50}, (40, 60)),
        ({"sides": [[60, 40, 30]], "unchanged": None}, (40, 60)),
        ({"sides": [[40, 30], [60]], "unchanged": 50, "working_recall": 0.2}, (30, 60)),
        ({"sides": [[40, 30], [60]], "unchanged": 50, "working_recall": 0.75}, (None, None)),
        ({"sides": [[40, 30], [60]], "unchanged": 50, "counted": first(16)}, (None, None)),
    ],
)
def test_the_ends_of_a_range(settings, ends):
    levels = {30: first(40), 40: first(80), 60: first(80)}
    [span] = profile(samples([[30]] * 100), first(80), levels, **settings).spans
    assert (span.low, span.high) == ends


def test_large_faces_do_not_carry_small_ones():
    found = profile(samples([[10, 26, *[70] * 20]] * 100), [[0, 1, *[1] * 20]] * 100)
    assert (found.least_face, found.smallest_face, found.never_found) == (26, 10, 100)


@pytest.mark.parametrize(("cause", "left"), [("size", 0), ("light", 1)])
def test_a_gap_and_what_is_left_of_it_among_faces_of_like_size(cause, left):
    heights, light = [10, 10, 10, 70, 10, 70, 70, 70, 10], [*["night"] * 4, *["day"] * 4, "unknown"]
    found = np.equal(heights, 70) if cause == "size" else np.equal(light, "day")
    gaps = profile(samples([heights] * 60, light=[light] * 60), [found] * 60).gaps
    [gap] = [gap for gap in gaps if gap.attribute == "light"]
    assert (gap.low.value, gap.high.value, gap.gap.value) == ("night", "day", 0.5 + left / 2)
    assert gap.like_size.value == pytest.approx(left)


def test_one_missed_crowd_is_no_gap():
    site = [["b"] * 200, *[["a"], ["b"]] * 30]
    found = ~first(204, 260)
    assert profile(samples([[30] * len(row) for row in site], site=site), found).gaps == []


def test_faces_are_listed_by_how_soon_they_go():
    def without(*faces):
        return ~np.isin(np.arange(10), faces)

    levels = {1: without(0, 2, 5), 2: without(0, 1, 2, 3), 3: first(0, 10)}
    faces = profile(samples([[30]] * 10), without(0, 1), levels).hard_faces
    assert [(face.image, face.level) for face in faces] == [
        ("0.png", None),
        ("1.png", 0),
        ("2.png", 1),
        ("3.png", 2),
    ]
    assert faces[0].groups == ["face height: 16 to 32 px"]


def test_few_false_boxes_widen_the_interval_at_equal_false_boxes():
    """The second model's threshold has to rise to 0.5, whether four false boxes say so or two hundred."""

    def reach(false_boxes):
        hits = first(400, 400 + false_boxes)
        images, ladder = np.arange(len(hits)) % 400, np.linspace(0, 1, 400)
        before = Pooled(np.r_[ladder, np.zeros(false_boxes)], images[::-1], hits / 400, ~hits / 800)
        scores = np.r_[ladder, np.linspace(0, 1, false_boxes + 1)[1:]]
        now = Pooled(scores, images, hits / 400, ~hits / 400)
        low, high = AtEqualFalseBoxes([before, now], group_faces(samples([[30]] * 400))).lead(1, 0, 0.975)
        return high - low

    assert reach(4) > 3 * reach(200)


def test_all_the_models_of_a_comparison_get_the_same_faces():
    boxes = np.array([[20 * n, 0, 20 * n + 10, 10, 1] for n in range(5)], float)
    rivals = [[boxes[:3] + 1], [boxes[1:]], [boxes[:0]]]
    labellings = [agreed_labels(samples([[]]), [boxes[:4]], rival, rivals=rivals) for rival in rivals]
    for labelling in labellings:
        assert labelling.samples[0].faces[:, 0] == pytest.approx([20 + 1 / 3, 40 + 1 / 3])
        assert labelling.samples[0].ignored[:, 0].tolist() == [0, 60, 80]
    assert [one.groups.disputes.only_before.sum() for one in labellings] == [1, 1, 4]
