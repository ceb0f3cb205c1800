"""Text in a PNG stands where matplotlib's own renderer puts it."""

import io

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

from facegate.evaluation.report.raster import png_of


def with_text(text, **place):
    figure = Figure(figsize=(2, 2), dpi=100)
    figure.text(0.5, 0.5, text, size=9, parse_math=False, **place)
    return figure


def inked_box(png):
    return Image.open(io.BytesIO(png)).convert("L").point(lambda grey: grey < 200).getbbox()


@pytest.mark.parametrize("text", ["100%", "false boxes", "$a_b$", "Größe σ"])
@pytest.mark.parametrize("place", [{"ha": "right", "va": "top"}, {"rotation": 90, "va": "center"}])
def test_text_is_in_its_place(text, place):
    figure, expected = with_text(text, **place), io.BytesIO()
    with rc_context({"text.hinting": "no_hinting"}):  # hinting widens the letters
        figure.savefig(expected, format="png")
    np.testing.assert_allclose(inked_box(png_of(figure)), inked_box(expected.getvalue()), atol=3)


def test_a_space_leaves_no_ink():
    assert inked_box(png_of(with_text(" "))) is None
