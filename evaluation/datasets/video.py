"""Video files -> evenly spaced frames, upright as a player shows them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...detectors.base import Image
from ..errors import FacegateError
from ..files import refuse_lfs_file
from .images import refuse_too_many_pixels

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".3gp")


@dataclass(frozen=True)
class Clip:
    path: Path
    digest: str
    modified: int
    """When the file was last written, in nanoseconds."""
    stored: tuple[int, int]
    """Width and height before turning."""
    quarter_turns: int
    """Anticlockwise."""
    times: dict[int, int]
    """The timestamp of each chosen frame, by the frame's number from 0."""

    @property
    def upright(self) -> tuple[int, int]:
        width, height = self.stored
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def pixels(self, number: int) -> Image:
        time = self.times[number]
        with _opened(self.path) as container:
            if self.path.stat().st_mtime_ns != self.modified:
                raise FacegateError(f"the video {self.path} has changed since the run began")
            container.seek(time, stream=container.streams.video[0])
            frame = _first_frame_from(container, time)
        # Seeking overshoots in containers that have no index, such as MPEG's transport stream.
        if frame is None or frame.pts != time:
            with _opened(self.path) as container:
                frame = _first_frame_from(container, time)
        if frame is None or frame.is_corrupt:
            raise FacegateError(f"cannot read the video {self.path}: frame {number} is missing or damaged")
        width, height = self.stored
        pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
        return np.array(np.rot90(pixels, self.quarter_turns), np.uint8, order="C")


def read_clip(path: Path, frames: int) -> Clip:
    """Choose the middle frame of each of `frames` equal parts. Only the video's first frame is decoded."""
    with _opened(path) as container:
        first = next(container.decode(video=0), None)
    if first is None or first.pts is None:
        raise FacegateError(f"cannot read the video {path}: it has no frame with a timestamp")
    with _opened(path) as container:
        times = _frame_times(container, first.pts)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        modified = path.stat().st_mtime_ns
    parts = min(frames, len(times))
    numbers = [(2 * part + 1) * len(times) // (2 * parts) for part in range(parts)]
    return Clip(
        path=path,
        digest=digest,
        modified=modified,
        stored=(first.width, first.height),
        quarter_turns=round(first.rotation / 90) % 4,
        times={number: times[number] for number in numbers},
    )


def _frame_times(container: "InputContainer", start: int) -> list[int]:
    """A trimmed video keeps packets from before its `start`, which no player shows."""
    times = {start}
    for packet in container.demux(video=0):
        time = packet.dts if packet.pts is None else packet.pts
        if time is not None and time > start and not packet.is_discard:
            times.add(time)
    return sorted(times)


def _first_frame_from(container: "InputContainer", time: int) -> "VideoFrame | None":
    for frame in container.decode(video=0):
        if frame.pts is not None and frame.pts >= time:
            return frame
    return None


@contextmanager
def _opened(path: Path) -> Iterator["InputContainer"]:
    try:
        import av
        from av.error import FFmpegError
    except ImportError:
        raise FacegateError(f"the video {path} needs PyAV; install facegate's extra `video`") from None
    try:
        refuse_lfs_file(path)
        # A playlist under a video's name could otherwise make FFmpeg open addresses.
        with av.open(
            str(path), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as container:
            if not container.streams.video:
                raise ValueError("it has no picture")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise ValueError("FFmpeg has no decoder for it")
            refuse_too_many_pixels(stream.width, stream.height)
            yield container
    except (FFmpegError, OSError) as error:
        raise FacegateError(f"cannot read the video {path}: {error.strerror}") from None
    except ValueError as error:
        raise FacegateError(f"cannot read the video {path}: {error}") from None
