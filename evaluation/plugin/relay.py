"""Where the workers' messages reach the controller, which is imported only once there is a gate."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from .messages import CHANNEL, Plan, Request
from .options import runs_tests, was_typed

if TYPE_CHECKING:
    from .controller import Controller


class Relay:
    """Without xdist, the one process plays both parts, and adds its plans directly."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.plans: list[Plan] = []
        self.controller: Controller | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel = node.workerinput[CHANNEL] = node.gateway.newchannel()
        channel.setcallback(partial(self._receive, channel))

    def _receive(self, channel: Any, message: tuple[str, tuple[Any, ...]]) -> None:
        """This runs on the thread that reads from the worker."""
        kind, content = message
        if kind == "plan":
            self.plans.append(Plan(*content))
        elif self.controller:
            request = Request(*content)
            reply = self.controller.answer(request)
            if request.wants_reply:
                channel.send(tuple(reply))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._take_plans()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        self._take_plans()

    def _take_plans(self) -> None:
        while self.plans:
            if self.controller is None:
                from .controller import Controller

                self.controller = Controller(self._config)
                self._config.pluginmanager.register(self.controller, "facegate-controller")
            self.controller.take_plan(self.plans.pop(0))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and (cause := self._why_the_gate_is_missing()):
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
            self._config.get_terminal_writer().line(
                f"\nfacegate: the gate did not run, because {cause}", red=True
            )

    def _why_the_gate_is_missing(self) -> str:
        """Empty unless an option asks for the gate. One from `addopts` lets a run deselect it."""
        config, option = self._config, self._config.option
        if not runs_tests(config) or (self.controller and self.controller.has_runs):
            return ""
        names = ("config", "shard", "report", "accept", "quick", "no-cache")
        typed = any(was_typed(config, f"--facegate-{name}") for name in names)
        if self.controller:
            return "all its tests were deselected" if typed else ""
        configured = option.facegate_config or option.facegate_shard or option.facegate_report
        if typed or (configured and not config.getoption("lf", False)):
            return "no collected module imports TestFaceGate; `facegate init` writes one"
        return ""
