"""Video compression, through PyAV."""

import re
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from .distortion import DistortionError

if TYPE_CHECKING:
    from av import Packet, VideoFrame

_ENCODER = "libx264"
_OLDEST_PYAV = 18
_FRAMES_PER_SECOND = 25  # x264 spends more bits on a frame that is shown for longer


def h264(image: np.ndarray, crf: float) -> np.ndarray:
    """Encodes the image as one frame at the constant rate factor `crf`, and decodes it."""
    _require_encoder()
    from av.error import FFmpegError

    height, width = image.shape[:2]
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)  # as 4:2:0 needs
    try:
        decoded = _decode(_encode(even, crf))
    except FFmpegError as error:
        raise DistortionError(f"h264 cannot encode an image of {width}×{height} px: {error}") from error
    return decoded[:height, :width].copy()


@cache
def encoder_versions() -> dict[str, str]:
    """PyAV may be built against the system's FFmpeg and x264, so its own version does not tell theirs."""
    try:
        _require_encoder()
    except DistortionError:
        return {"av": "unusable"}
    import av

    [packet] = _encode(np.zeros((16, 16, 3), np.uint8), 23)
    signature = re.search(rb"x264 - (core .*?) - H\.264", bytes(packet))  # x264 signs each stream
    x264 = signature[1].decode() if signature else "unknown"
    return {"av": av.__version__, "ffmpeg": av.ffmpeg_version_info, "x264": x264}


def _require_encoder() -> None:
    try:
        import av
    except ImportError as error:
        raise DistortionError(
            "h264 needs PyAV, which facegate's extra `video` installs. Install facegate with that extra, "
            f"or run `pip install av`.\nCause: {error}"
        ) from error
    if int(av.__version__.partition(".")[0]) < _OLDEST_PYAV:
        raise DistortionError(
            f"h264 needs PyAV {_OLDEST_PYAV} or later, not {av.__version__}. Run `pip install --upgrade av`."
        )
    if _ENCODER not in av.codecs_available:
        raise DistortionError(
            f"h264 needs {_ENCODER}, which this build of PyAV lacks. Install PyAV's own wheel."
        )


def _encode(image: np.ndarray, crf: float) -> list[Packet]:
    import av

    encoder = av.CodecContext.create(_ENCODER, "w")
    encoder.height, encoder.width = image.shape[:2]
    encoder.pix_fmt = "yuv420p"
    encoder.framerate = Fraction(_FRAMES_PER_SECOND)
    encoder.time_base = Fraction(1, _FRAMES_PER_SECOND)
    # By default, x264 cuts the frame into a slice per thread and picks its arithmetic by the processor.
    encoder.thread_count = 1
    encoder.options = {"crf": str(crf), "preset": "medium", "x264-params": "cpu-independent=1"}
    frame = _converted(av.VideoFrame.from_ndarray(image, format="rgb24"), "yuv420p")
    return encoder.encode(frame) + encoder.encode(None)


def _decode(packets: list[Packet]) -> np.ndarray:
    import av

    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    [frame] = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return _converted(frame, "rgb24").to_ndarray()


def _converted(frame: VideoFrame, pixel_format: str) -> VideoFrame:
    from av.video.reformatter import Interpolation

    exact = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.BITEXACT
    # Without full chroma, FFmpeg's way back to RGB darkens the image by a grey level.
    return frame.reformat(format=pixel_format, interpolation=exact | Interpolation.FULL_CHR_H_INT, threads=1)
