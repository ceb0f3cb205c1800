"""`facegate check` reads boxes with named coordinates as the gate does."""

import pytest

DETECTOR = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\n'
ROBOFLOW = (
    "boxes = [dict(x=(a + c) / 2, y=(b + d) / 2, width=c - a, height=d - b) for a, b, c, d, _ in boxes]"
)
DEEPFACE = "boxes = [{'facial_area': dict(x=a, y=b, w=c - a, h=d - b)} for a, b, c, d, _ in boxes]"


@pytest.mark.parametrize("setting", ["", 'boxes = "xywh"'])
def test_check_names_the_setting_for_centres(project, setting):
    project.model(ROBOFLOW)
    project.config(detector=DETECTOR + setting)
    result = project.cli("check")
    assert result.exit_code == 1
    assert 'boxes = "cxcywh"' in " ".join(result.output.split())


@pytest.mark.parametrize(("change", "layout"), [(ROBOFLOW, "cxcywh"), (DEEPFACE, "xywh")])
def test_check_finds_nothing_wrong_with_what_the_gate_reads_rightly(project, change, layout):
    project.model(change)
    project.config(detector=f'{DETECTOR}boxes = "{layout}"')
    result = project.cli("check")
    assert result.exit_code == 0
    assert "18 of 18 faces found" in result.output
