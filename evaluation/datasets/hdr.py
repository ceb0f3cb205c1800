"""High dynamic range (PQ or HLG, as ITU-R BT.2100 defines them) -> the 8-bit sRGB that detectors expect."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detectors.base import Image

TONE_MAPPED = "HDR photographs and frames, tone-mapped to ordinary brightness"
DEFINITION = "tone-mapped 1"
"""Part of an HDR picture's digest. To be changed whenever its pixels change."""

# Transfer functions and primaries go by their numbers in ITU-T H.273, which every container uses.
_PQ, _HLG = 16, 18
_BT709, _BT2020, _DISPLAY_P3 = 1, 9, 12
_CHROMATICITIES = {
    _BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
_D65 = (0.3127, 0.3290)

_WHITE_NITS = 203
"""A sheet of white paper, by ITU-R BT.2408."""
_HLG_PEAK_NITS, _HLG_GAMMA = 1000, 1.2
"""BT.2100's reference display."""
_KNEE = 0.7
"""Of white. Darker light is kept as it is, which covers skin: BT.2408 puts the lightest at about half."""
_STEPS = 2**16


@dataclass(frozen=True)
class Hdr:
    transfer: int
    primaries: int

    def tone_map(self, signal: np.ndarray) -> Image:
        """(H, W, 3) RGB of 8 or 16 bits. The curve is fixed, so that no frame depends on its content."""
        to_xyz = _rgb_to_xyz(self.primaries)
        codes = np.linspace(0, 1, np.iinfo(signal.dtype).max + 1)
        if self.transfer == _PQ:
            nits = _pq_to_nits(codes).astype(np.float32)[signal]
        else:
            scene = _hlg_to_scene_light(codes).astype(np.float32)[signal]
            luminance = cv2.transform(scene, to_xyz[1:2])
            nits = scene * (_HLG_PEAK_NITS * luminance ** (_HLG_GAMMA - 1))[..., None]
        to_bt709 = np.linalg.solve(_rgb_to_xyz(_BT709), to_xyz)
        light = _with_soft_highlights(cv2.transform(nits, to_bt709 / _WHITE_NITS).clip(min=0))
        return _srgb_of_steps()[np.rint(light * (_STEPS - 1)).astype(np.uint16)]


def hdr_of(transfer: int, primaries: int) -> Hdr | None:
    """None for ordinary pictures. HDR that does not state its primaries has those of BT.2100."""
    if transfer not in (_PQ, _HLG):
        return None
    return Hdr(transfer, primaries if primaries in _CHROMATICITIES else _BT2020)


def _pq_to_nits(codes: np.ndarray) -> np.ndarray:
    m1, m2 = 2610 / 16384, 2523 / 32
    c1, c2, c3 = 3424 / 4096, 2413 / 128, 2392 / 128
    root = codes ** (1 / m2)
    return 10_000 * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)


def _hlg_to_scene_light(codes: np.ndarray) -> np.ndarray:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    return np.where(codes <= 0.5, codes**2 / 3, (np.exp((codes - c) / a) + b) / 12)


def _rgb_to_xyz(primaries: int) -> np.ndarray:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*_CHROMATICITIES[primaries], _D65)]).T
    colours, white = columns[:, :3], columns[:, 3]
    return colours * np.linalg.solve(colours, white)


def _with_soft_highlights(light: np.ndarray) -> np.ndarray:
    """Fits all light above the knee under 1. A pixel's channels shrink alike, so that it keeps its hue."""
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
    excess, room = np.maximum(brightest - _KNEE, 0), 1 - _KNEE
    fitted = _KNEE + room * excess / (excess + room)
    return light * (fitted / (_KNEE + excess))[..., None]


def _srgb_of_steps() -> np.ndarray:
    light = np.linspace(0, 1, _STEPS)
    codes = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * codes).astype(np.uint8)
