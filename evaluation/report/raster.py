"""A matplotlib figure as a PNG."""

import io
from functools import lru_cache
from typing import Any, override

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from PIL import Image

POINTS_PER_INCH = 72
_TEXTS_KEPT = 1024


def png_of(figure: Figure) -> bytes:
    renderer, png = _Renderer(*figure.canvas.get_width_height(), figure.dpi), io.BytesIO()
    figure.draw(renderer)
    Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB").save(png, "PNG", compress_level=1)
    return png.getvalue()


class _Renderer(RendererAgg):
    """The same few labels stand on every panel, and setting each anew would take half of the time."""

    @override
    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        width, height, descent = (self._pixels(length) for length in _extent(s, prop))
        return width, height, descent

    @override
    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        scale = self._pixels(prop.get_size_in_points()) / text_to_path.FONT_SCALE
        place = Affine2D().scale(scale).rotate_deg(angle).translate(round(x), round(self.height - y))
        gc.set_linewidth(0)
        gc.set_snap(False)
        self.draw_path(gc, _outline(s, prop), place, gc.get_rgb())

    def _pixels(self, points: float) -> float:
        return points * self.dpi / POINTS_PER_INCH


@lru_cache(_TEXTS_KEPT)
def _extent(text: str, font: FontProperties) -> tuple[float, float, float]:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)


@lru_cache(_TEXTS_KEPT)
def _outline(text: str, font: FontProperties) -> Path:
    vertices, codes = text_to_path.get_text_path(font, text)
    return Path(np.reshape(vertices, (-1, 2)), codes or None)
