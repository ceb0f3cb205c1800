"""The loop of a detector's own process."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

import numpy as np

from .accesses import AccessWatcher
from .errors import DetectorError, blamed_on_detector
from .importing import run_project_code_from_source
from .messages import Message, receive_all, send
from .model import Recipe, UserModel
from .project_code import describe_environment

Model = Callable[[Sequence[np.ndarray]], "list[np.ndarray]"]


def load_user_model(setup: dict[str, Any]) -> Model:
    if setup["path"] is not None:
        sys.path[:] = setup["path"]
    recipe = Recipe(**setup["recipe"])
    os.chdir(recipe.folder)
    run_project_code_from_source()
    return UserModel(recipe)


def serve(requests: IO[bytes], replies: IO[bytes], load: Callable[[dict[str, Any]], Model]) -> None:
    """Answer until the requests end. The first is "load"."""
    model, watcher = None, AccessWatcher()
    for request, images in _messages(requests):
        try:
            with blamed_on_detector():
                reply, arrays = {}, []
                if request["do"] == "load":
                    model = load(request)
                elif request["do"] == "describe":
                    reply = describe_environment(packages=request["packages"])._asdict()
                else:
                    assert model
                    start = time.perf_counter()
                    arrays = model(images)
                    reply = {
                        "seconds": time.perf_counter() - start,
                        "unread_points": model.unread_points if isinstance(model, UserModel) else "",
                    }
        except DetectorError as error:
            reply, arrays = {"error": str(error)}, []
        opened = watcher.take()
        if request["do"] != "describe":
            reply = {**reply, "opened": opened}
        send(replies, reply, arrays)


def _messages(requests: IO[bytes]) -> Iterator[Message]:
    """If the first asks for it, the others are read while the model runs."""
    messages = receive_all(requests)
    for request, images in messages:
        yield request, images
        if request.get("read_ahead"):
            yield from _read_ahead(messages)


def _read_ahead(messages: Iterator[Message]) -> Iterator[Message]:
    read: SimpleQueue[Message | None] = SimpleQueue()

    def read_all() -> None:
        try:
            for message in messages:
                read.put(message)
        finally:
            read.put(None)

    Thread(target=read_all, daemon=True).start()
    while message := read.get():
        yield message
