"""Video files -> frames, as a player shows them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...detectors.base import Image
from ..errors import FacegateError
from ..files import refuse_lfs_file
from .hdr import hdr_of
from .images import Frame, refuse_too_many_pixels

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".3gp")

_ORIENTATIONS = {
    (1, 0, 0, 1): 1,
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
"""EXIF's number for each display matrix a, b, c, d, which shows the pixel x, y at ax + cy, bx + dy."""


@dataclass(frozen=True)
class Clip:
    path: Path
    digest: str
    modified: int
    """When the file was last written, in nanoseconds."""
    frame: Frame
    times: tuple[int, ...]
    """The timestamp of each frame."""

    def spaced_frames(self, count: int) -> list[int]:
        """The number of the middle frame in each of `count` equal parts."""
        parts = min(count, len(self.times))
        return [(2 * part + 1) * len(self.times) // (2 * parts) for part in range(parts)]

    def pixels(self, number: int) -> Image:
        time = self.times[number]
        with _opened(self.path) as container:
            if self.path.stat().st_mtime_ns != self.modified:
                raise FacegateError(f"the video {self.path} has changed since the run began")
            container.seek(time, stream=container.streams.video[0])
            decoded = _first_frame_from(container, time)
            if decoded is not None and decoded.pts == time:
                return self._shown(decoded, number)
        # Seeking overshoots in containers that have no index, such as MPEG's transport stream.
        with _opened(self.path) as container:
            return self._shown(_first_frame_from(container, time), number)

    def _shown(self, decoded: VideoFrame | None, number: int) -> Image:
        if decoded is None or decoded.is_corrupt:
            raise ValueError(f"frame {number} is missing or damaged")
        width, height = self.frame.stored
        if hdr := self.frame.hdr:
            pixels = hdr.tone_map(decoded.to_ndarray(format="gbrp16le", width=width, height=height))
        else:
            pixels = decoded.to_ndarray(format="rgb24", width=width, height=height)
        return np.array(self.frame.turn_pixels(pixels), np.uint8, order="C")


def read_clip(path: Path) -> Clip:
    """Reads and hashes the file, and decodes only its first frame."""
    path = path.absolute()
    with _opened(path) as container:
        first = next(container.decode(video=0), None)
    if first is None or first.pts is None:
        raise FacegateError(f"cannot read the video {path}: it has no frame with a timestamp")
    with _opened(path) as container:
        times = _frame_times(container, first.pts)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        modified = path.stat().st_mtime_ns
    hdr = hdr_of(first.color_trc, first.color_primaries)
    return Clip(path, digest, modified, Frame((first.width, first.height), _orientation(first), hdr), times)


def _orientation(frame: VideoFrame) -> int:
    """The nearest of the eight, since a matrix may also scale, or turn by any angle."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 1
    matrix = np.frombuffer(bytes(side_data), np.int32)[[0, 1, 3, 4]].astype(float)
    return _ORIENTATIONS[max(_ORIENTATIONS, key=lambda candidate: matrix @ candidate)]


def _frame_times(container: InputContainer, start: int) -> tuple[int, ...]:
    """A trimmed video keeps packets from before its `start`, which no player shows."""
    times = {start}
    for packet in container.demux(video=0):
        time = packet.dts if packet.pts is None else packet.pts
        if time is not None and time > start and not packet.is_discard:
            times.add(time)
    return tuple(sorted(times))


def _first_frame_from(container: InputContainer, time: int) -> VideoFrame | None:
    for frame in container.decode(video=0):
        if frame.pts is not None and frame.pts >= time:
            return frame
    return None


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        import av
        from av.error import FFmpegError
    except ImportError:
        raise FacegateError(f"the video {path} needs PyAV; install facegate's extra `video`") from None
    # Cameras write titles in any encoding. PyAV 18 has to be told not to mind, and 19 lacks the argument.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    try:
        refuse_lfs_file(path)
        # A playlist under a video's name could otherwise make FFmpeg open addresses.
        with av.open(str(path), "r", options={"protocol_whitelist": "file"}, **lenient) as container:
            if not container.streams.video:
                raise ValueError("it has no picture")
            decoder = container.streams.video[0].codec_context
            if decoder is None:
                raise ValueError("FFmpeg has no decoder for it")
            refuse_too_many_pixels(decoder.width, decoder.height)
            yield container
    except (FFmpegError, OSError) as error:
        raise FacegateError(f"cannot read the video {path}: {error.strerror}") from None
    except ValueError as error:
        raise FacegateError(f"cannot read the video {path}: {error}") from None
