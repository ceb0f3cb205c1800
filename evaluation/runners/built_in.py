"""A built-in detector in a process of its own, where a time limit can stop it."""

from pathlib import Path
from typing import IO, Any

from ...detectors import detector_class
from ...detectors.guest.serve import Model, serve


def serve_built_in(requests: IO[bytes], replies: IO[bytes]) -> None:
    serve(requests, replies, _load)


def _load(setup: dict[str, Any]) -> Model:
    context = {"root": Path(setup["folder"])}
    settings = detector_class(setup["kind"]).model_validate(setup["table"], context=context)
    return settings.load_for_batches(setup["threads"])
