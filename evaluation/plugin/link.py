"""A `Coordinator` as an xdist worker sees it, through a channel of its own. So no disk has to be shared."""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any, cast, get_type_hints

from pydantic import TypeAdapter

from ..errors import FacegateError
from ..gate.execution import Coordinator
from .messages import Reply, Request

_WITHOUT_REPLY = ("announce",)
_AWAITING_REPLY = Lock()
"""A worker's helpers share its channel, and must not take each other's replies."""


class _RemoteCoordinator:
    def __init__(self, channel: Any, suite: str) -> None:
        self._channel, self._suite = channel, suite

    def __getattr__(self, method: str) -> Callable[..., Any]:
        parameters, result = _adapters(method)

        def call(*arguments: Any) -> Any:
            plain = [adapter.dump_python(value) for adapter, value in zip(parameters, arguments, strict=True)]
            request = Request(self._suite, method, plain, wants_reply=method not in _WITHOUT_REPLY)
            if not request.wants_reply:
                return self._channel.send(("request", tuple(request)))
            with _AWAITING_REPLY:
                self._channel.send(("request", tuple(request)))
                reply = Reply(*self._channel.receive())
            if reply.error:
                raise FacegateError(reply.error)
            return result.validate_python(reply.value)

        return call


def remote_coordinator(channel: Any, suite: str) -> Coordinator:
    return cast(Coordinator, _RemoteCoordinator(channel, suite))


def answer(coordinator: Coordinator, request: Request) -> Reply:
    """It never raises, because the worker would wait for ever."""
    try:
        parameters, result = _adapters(request.method)
        arguments = [
            adapter.validate_python(one) for adapter, one in zip(parameters, request.arguments, strict=True)
        ]
        return Reply(result.dump_python(getattr(coordinator, request.method)(*arguments)), "")
    except FacegateError as error:
        return Reply(None, str(error))
    except Exception as error:
        return Reply(None, f"facegate's controller raised {error!r}")


@cache
def _adapters(method: str) -> tuple[list[TypeAdapter[Any]], TypeAdapter[Any]]:
    """For its parameters and its result: they turn values into plain types and back."""
    hints = get_type_hints(getattr(Coordinator, method))
    result = TypeAdapter(hints.pop("return"))
    return [TypeAdapter(hint) for hint in hints.values()], result
