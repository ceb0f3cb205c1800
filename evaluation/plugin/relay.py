"""Where the workers' messages reach the controller.

Each xdist worker gets a channel of its own, so none needs the controller's disk. Without xdist, the one
process plays both parts and calls `Relay.receive` directly.
"""

from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .controller import Controller

CHANNEL = "facegate_channel"


class Relay:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._plans: list[dict[str, Any]] = []
        self._controller: Controller | None = None

    def receive(self, worker: str, message: tuple[str, Any]) -> Any:
        """Under xdist this runs on the thread that reads from the worker."""
        kind, content = message
        if kind == "plan":
            self._plans.append(content)
        elif self._controller and kind == "progress":
            self._controller.progress.update(worker, *content)
        elif self._controller and kind == "baseline":
            return self._controller.stored_files(*content)
        return None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel = node.workerinput[CHANNEL] = node.gateway.newchannel()
        channel.setcallback(partial(self._answer, node.gateway.id, channel))

    def _answer(self, worker: str, channel: Any, message: tuple[str, Any]) -> None:
        reply = self.receive(worker, message)
        if message[0] == "baseline":
            channel.send(reply)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._take_plans()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        self._take_plans()

    def _take_plans(self) -> None:
        while self._plans:
            if self._controller is None:
                from .controller import Controller

                self._controller = Controller(self._config)
                self._config.pluginmanager.register(self._controller, "facegate-controller")
            self._controller.take_plan(self._plans.pop(0))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option = self._config.option
        asked = option.facegate_config or option.facegate_shard or option.facegate_report
        narrowed = option.collectonly or getattr(option, "lf", False)
        if asked and not narrowed and self._controller is None and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
            self._config.get_terminal_writer().line(
                "\nfacegate: the gate did not run, because no collected module imports TestFaceGate; "
                "`facegate init` writes one",
                red=True,
            )
