"""A mistake in facegate.toml names itself, its line and the nearest right one."""

import pytest

from facegate.evaluation.config import Case, Curve, load_config
from facegate.evaluation.errors import FacegateError

START = '[dataset]\nformat = "demo"\n\n[detectors.a]\nkind = "haar"\n'
CHAIN = "[distortions.door]\nchain = "
RULE = '[[gate.require]]\nmetric = "recall"\nat_least = 0.5\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "facegate.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "facegate.toml")

    return load


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "min_neighbours = 3",
            "line 6: detectors.a.min_neighbours: unknown key; did you mean 'min_neighbors'?",
        ),
        ('scale_factor = "1.1"', "line 6: detectors.a.scale_factor: '1.1' is not valid"),
        (
            '[detectors.b]\nkind = "yunnet"',
            "line 7: detectors.b.kind: 'yunnet' is not known; did you mean 'yunet'?",
        ),
        ('[detectors.b]\nkind = "python"', "line 6: detectors.b.call: this key is needed"),
        (
            '[detectors.b]\nkind = "python"\ncal = "m:f"',
            "line 8: detectors.b.cal: unknown key; did you mean 'call'?",
        ),
        ('[detectors.b]\nkind = "python"\ncall = "m.py"', 'it must read "module:name"'),
        ('[detectors.b]\nkind = "python"\ncall = "m:f"\ncolor = "BGR"', "did you mean 'bgr'?"),
        ('[detectors.A]\nkind = "haar"', "on disks that ignore letter case"),
        ("[distortion]\njpeg = [1]", "line 6: distortion: unknown key; did you mean 'distortions'?"),
        ("[distortions]\njpg = [1]", "line 7: distortions.jpg: unknown distortion; did you mean 'jpeg'?"),
        ("[distortions]\njpeg = [101]", "101 is not valid: levels are numbers from 1 to 100"),
        ("[distortions]\njpeg = [nan]", "nan is not valid"),
        ("[distortions]\njpeg = [true]", "True is not valid"),
        ("[distortions]\njpeg = []", '[] is not valid: write "default" or a list'),
        ('[distortions]\njpeg = "defualt"', "'defualt' is not valid: write \"default\""),
        ("[distortions]", "it is empty"),
        ('[distortions.fog]\ncall = "m:f"\nlevel = [1]', "did you mean 'levels'?"),
        (CHAIN + "{ distance = 70 }", "line 7: distortions.door.chain: one step needs a list of levels"),
        (CHAIN + "{}", "line 7: distortions.door.chain: one step needs a list of levels"),
        (CHAIN + "{ distance = [70], h264 = [20] }", "line 7: distortions.door.chain.h264: only one step"),
        (CHAIN + "{ h246 = [20] }", "line 7: distortions.door.chain.h246: unknown step"),
        (CHAIN + "{ clean = [0] }", "line 7: distortions.door.chain.clean: unknown step"),
        (CHAIN + "{ h264 = [52] }", "line 7: distortions.door.chain.h264: 52 is not valid: levels are"),
        (CHAIN + "{ h264 = [] }", "line 7: distortions.door.chain.h264: [] is not valid"),
        (CHAIN + "{ distance = true, h264 = [20] }", "line 7: distortions.door.chain.distance: True is not"),
        (CHAIN + '["h264"]', "line 7: distortions.door.chain: expected a table"),
        (CHAIN + "{ h264 = [20] }\nlevels = [1]", "line 8: distortions.door.levels: unknown key"),
        (
            "[distortions]\ndistance = [50]\n[distortions.door.chain]\nh264 = [20]\ndistance = 0",
            "line 10: distortions.door.chain.distance: 0 is not valid: levels are numbers from 1 to 100",
        ),
        ("[distortions.h264]\nchain = { h264 = [20] }", "line 6: distortions.h264: h264 is a built-in"),
        ("[gate]\ntolerence = 0.1", "line 7: gate.tolerence: unknown key; did you mean 'tolerance'?"),
        ("[gate]\ntolerance = 2", 'line 7: gate.tolerance: 2 is not valid: it must be "auto", "watch" or'),
        ("[gate]\ntolerance = nan", "nan is not valid"),
        ("[gate]\ntolerance = 0,05", "line 7"),
        (f'{RULE}{RULE}detector = "b"', "line 12: gate.require.detector: 'b' is not in this suite"),
        (f"{RULE}at_lest = 1", "line 9: gate.require.at_lest: unknown key; did you mean 'at_least'?"),
        (f'{RULE}distortion = "jpeg"\nlevel = 16', "jpeg is not run at 16; did you mean 15?"),
        (f"{RULE}level = 15", "a level needs a distortion"),
        ('[[gate.require]]\nmetric = "recal"', "did you mean 'recall'?"),
        ('[[gate.require]]\nmetric = "recall"', "it needs at_least or at_most"),
        ('[[gate.require]]\nmetric = "aupr"\nat_least = 0.1', "needs a [study] table"),
        (f'{RULE}group = "night"', 'it must read "attribute: value"'),
        ('[[gate.limits]]\ngroup = "a: b"\nmetric = "f1"\ntolerance = 0.1', 'only the metric "recall"'),
        (
            '[[gate.limits]]\nmetric = "recall"\ntolerance = 2',
            "line 8: gate.limits.tolerance: 2 is not valid",
        ),
        ("x = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_000, "at most 1,000,000 bytes"),
        ('weights = "C:\\Users\\m.xml"', "write Windows paths with /"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake(load, more, message):
    with pytest.raises(FacegateError) as error:
        load(START + more)
    assert "facegate.toml" in str(error.value)
    assert message in str(error.value)


def test_layout_byte_order_mark_and_line_endings_do_not_matter(load):
    saved = load("# mine\n\n" + START.replace("\n", "\r\n"), "utf-8-sig")
    assert saved.fingerprint == load(START).fingerprint
    assert len(saved.cases()) == 150


def test_levels_are_sorted_and_paths_are_relative_to_the_file(load, tmp_path):
    config = load(
        START + 'weights = "m.xml"\n[distortions]\njpeg = [90, 10.0, 7.5, 10]\nrotation = "default"'
    )
    assert [case.id for case in config.cases()[:4]] == ["a-clean-0", "a-jpeg-7.5", "a-jpeg-10", "a-jpeg-90"]
    assert (config.detectors["a"].settings.weights, config.gate.baselines) == (
        tmp_path / "m.xml",
        tmp_path / "baselines",
    )


def test_a_chain_takes_its_levels_from_the_list_and_keeps_its_order(load):
    steps = [
        "distance = 70, h264 = [50, 20]",
        "distance = 70.0, h264 = 'default'",
        "h264 = [50, 20], distance = 70",
    ]
    first, longer, swapped = (load(f"{START}{CHAIN}{{ {one} }}") for one in steps)
    assert [case.id for case in first.cases()] == ["a-clean-0", "a-door-20", "a-door-50"]
    assert len(longer.distortions["door"].levels) == 7
    assert first.distortions["door"].definition == longer.distortions["door"].definition
    assert first.distortions["door"].definition != swapped.distortions["door"].definition
    assert first.fingerprint != swapped.fingerprint


def test_the_most_specific_limit_applies(load):
    limits = [
        'detector = "a"\ntolerance = 0.05',
        'metric = "f1"\ntolerance = 0.01',
        'detector = "a"\ndistortion = "jpeg"\ntolerance = "auto"',
    ]
    config = load(
        START + "".join(f"[[gate.limits]]\n{limit}\n" for limit in limits) + RULE + 'distortion = "jpeg"'
    )
    asked = [("a", "contrast", "recall"), ("a", "contrast", "f1"), ("a", "jpeg", "f1")]
    applied = [config.gate.limits_for(Case(Curve("a", name), 5), metric)[0] for _, name, metric in asked]
    assert [limit.tolerance for limit in applied] == [0.05, 0.01, "auto"]
    [rule] = config.gate.require
    assert [rule.covers(Case(Curve("a", name), 5)) for name in ("jpeg", "contrast")] == [True, False]
