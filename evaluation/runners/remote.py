"""Shared models for the workers in other processes of this machine, over its loopback interface."""

import secrets
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import IO, Any, NamedTuple, cast

import numpy as np
from pydantic import TypeAdapter

from ...detectors import DetectorError
from ...detectors.guest.messages import Message, receive, receive_all, send
from ..config import Config
from ..errors import USER_ERRORS
from .identity import Identity
from .inference import BatchError, Inference
from .models import Models, images_at_once, open_runner
from .runner import Runner
from .unlisted import Accesses

_LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    port: int
    secret: str
    """Other users of the machine can reach the port, so nothing else is read before this."""


class ModelServer:
    """A connection is one worker's hold on one model, and ends with that worker."""

    def __init__(self, config: Config, scratch: Path) -> None:
        self._written = (scratch / "prints").open("ab")
        self._prints = (scratch / "prints").open("rb")
        self.models = Models(config, self._written)
        converse = self._converse

        class Handler(StreamRequestHandler):
            disable_nagle_algorithm = True
            wbufsize = -1

            def handle(self) -> None:
                converse(cast(IO[bytes], self.rfile), cast(IO[bytes], self.wfile))

        class Server(ThreadingTCPServer):
            daemon_threads = True
            request_queue_size = socket.SOMAXCONN

            def handle_error(self, request: Any, client_address: Any) -> None:
                if not isinstance(sys.exception(), OSError):  # a worker may go away at any time
                    super().handle_error(request, client_address)

        self._server = Server((_LOOPBACK, 0), Handler)
        self.address = Address(self._server.server_address[1], secrets.token_hex())
        Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.models.close()
        self._written.close()
        self._prints.close()

    def _converse(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        secret = self.address.secret.encode()
        if not secrets.compare_digest(requests.read(len(secret)), secret):
            return
        greeting, _ = receive(requests)
        with closing(self.models.open(greeting["detector"], None)) as runner:
            for request, images in receive_all(requests):
                try:
                    reply, arrays = _answer(runner, request["do"], images)
                except USER_ERRORS as error:
                    place = error.place if isinstance(error, BatchError) else None
                    reply, arrays = {"error": str(error), "place": place}, []
                send(replies, reply | {"printed": self._prints.read().decode(errors="replace")}, arrays)


def _answer(runner: Runner, method: str, images: Sequence[np.ndarray]) -> Message:
    if method == "detect":
        inferences = runner.detect(images)
        reply = {"seconds": [one.seconds for one in inferences], "unread_points": runner.unread_points}
        return reply, [one.rows for one in inferences]
    if method == "identity":
        return {"identity": TypeAdapter(Identity).dump_python(runner.identity(), mode="json")}, []
    if method == "take_accesses":
        return {"accesses": [list(paths) for paths in runner.take_accesses()]}, []
    {"load": runner.load, "interrupt": runner.interrupt, "close": runner.close}[method]()
    return {}, []


class RemoteModels:
    """As `Models`, with the shared ones in the server's process. `on_print` gets what those print."""

    def __init__(self, config: Config, address: Address, on_print: Callable[[str], None]) -> None:
        self._config, self._address, self._on_print = config, address, on_print
        self._runners: list[_RemoteRunner] = []

    def open(self, detector: str, threads: int | None) -> Runner:
        if not self._config.detectors[detector].settings.shared_copies():
            return open_runner(self._config, detector, threads)
        batch = images_at_once(self._config, detector)
        runner = _RemoteRunner(self._address, detector, batch, self._on_print)
        self._runners.append(runner)
        return runner

    def close(self) -> None:
        for runner in self._runners:
            runner.disconnect()


class _RemoteRunner:
    def __init__(self, address: Address, detector: str, batch: int, on_print: Callable[[str], None]) -> None:
        self._address, self._detector, self.batch, self._on_print = address, detector, batch, on_print
        self._stream: IO[bytes] | None = None
        self._is_loaded = False
        self.unread_points = ""

    def identity(self) -> Identity:
        return TypeAdapter(Identity).validate_python(self._ask("identity")[0]["identity"])

    def load(self) -> None:
        if not self._is_loaded:
            self._ask("load")
            self._is_loaded = True

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]:
        reply, arrays = self._ask("detect", images)
        self.unread_points = reply["unread_points"]
        return list(map(Inference, arrays, reply["seconds"], strict=True))

    def take_accesses(self) -> Accesses:
        return Accesses(*map(frozenset, self._ask("take_accesses")[0]["accesses"]))

    def interrupt(self) -> None:
        """Through another connection, since this one waits for its answer."""
        other = _RemoteRunner(self._address, self._detector, self.batch, self._on_print)
        with suppress(DetectorError):
            other._ask("interrupt")
        other.disconnect()

    def close(self) -> None:
        self._is_loaded = False
        if self._stream:
            with suppress(DetectorError):
                self._ask("close")

    def disconnect(self) -> None:
        stream, self._stream, self._is_loaded = self._stream, None, False
        if stream:
            with suppress(OSError):
                stream.close()

    def _ask(self, method: str, images: Sequence[np.ndarray] = ()) -> Message:
        try:
            self._stream = self._stream or self._connect()
            send(self._stream, {"do": method}, images)
            reply, arrays = receive(self._stream)
        except (EOFError, OSError) as error:
            self.disconnect()
            raise DetectorError(f"cannot be reached in pytest's main process: {error!r}") from error
        except BaseException:  # its test was stopped, perhaps because the model hangs
            if method != "interrupt":
                self.interrupt()
            self.disconnect()
            raise
        self._on_print(reply["printed"])
        if "error" not in reply:
            return reply, arrays
        if reply["place"] is None:
            raise DetectorError(reply["error"])
        raise BatchError(reply["error"], reply["place"])

    def _connect(self) -> IO[bytes]:
        with socket.create_connection((_LOOPBACK, self._address.port), timeout=None) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream = cast(IO[bytes], connection.makefile("rwb"))  # it keeps the connection open
        stream.write(self._address.secret.encode())
        send(stream, {"detector": self._detector})
        return stream
