"""A model, wherever it runs: `identity()`, `detect(images)` and `close()`."""

from .identity import Identity
from .inference import BatchError, Inference
from .models import Models, open_runner
from .runner import Runner

__all__ = ["BatchError", "Identity", "Inference", "Models", "Runner", "open_runner"]
