"""Where a config's models run: each worker has its own, or they share a few copies."""

from threading import Lock
from typing import IO

from ..config import Config
from ..threads import cores
from .in_process import InProcessRunner
from .isolated import IsolatedRunner
from .runner import Runner
from .shared import SharedModel, SharedRunner


def open_runner(config: Config, detector: str, threads: int | None) -> Runner:
    """A copy of one's own. A user's code, batches, and anything with a time limit get their own process."""
    entry = config.detectors[detector]
    if entry.kind == "python" or entry.settings.batch_size() > 1 or config.gate.time_limit:
        return IsolatedRunner(entry, config.folder, threads, config.gate.time_limit)
    return InProcessRunner(entry, config.folder, threads)


def images_at_once(config: Config, detector: str) -> int:
    """For a shared model. One without batches gets several too, unless each image has a time limit."""
    batch = config.detectors[detector].settings.batch_size()
    return batch if batch > 1 or config.gate.time_limit else 8


class Models:
    """Of one run on one machine. `prints` takes what the shared ones print, in place of our own output."""

    def __init__(self, config: Config, prints: IO[bytes] | None = None) -> None:
        self._config, self._prints = config, prints
        self._shared: dict[str, SharedModel] = {}
        self._lock = Lock()

    def open(self, detector: str, threads: int | None) -> Runner:
        """`threads` is for a model that is not shared. Shared copies divide the cores among them."""
        config = self._config
        entry = config.detectors[detector]
        if not (count := entry.settings.shared_copies()):
            return open_runner(config, detector, threads)
        threads = None if count == 1 else max(cores() // count, 1)
        with self._lock:
            if detector not in self._shared:
                copies = [
                    IsolatedRunner(
                        entry,
                        config.folder,
                        threads,
                        config.gate.time_limit,
                        read_ahead=True,
                        prints=self._prints,
                    )
                    for _ in range(count)
                ]
                self._shared[detector] = SharedModel(copies, images_at_once(config, detector))
            return SharedRunner(self._shared[detector])

    def unload(self) -> None:
        """The shared ones, which load again when they are next used."""
        for model in list(self._shared.values()):
            model.unload()

    def close(self) -> None:
        for model in list(self._shared.values()):
            model.close()
