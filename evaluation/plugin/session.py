"""Collecting and running the gate's tests: in each xdist worker, or in the only process."""

import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from ..config import CONFIG_NAME, Case, Config, find_config, load_config
from ..errors import USER_ERRORS
from ..gate.execution import Coordinator, cases_of_shard
from ..threads import one_thread
from .crew import Crew
from .link import remote_coordinator
from .messages import CHANNEL, GATE_TEST, Plan
from .options import mode, runs_tests
from .selection import Subject, Suite, cases_of, parameters, running_order, subject_of

_ARGUMENT_OF_TEST = {"test_level": "case", "test_curve": "curve", "test_release": "release"}
_HAS_RUN = pytest.StashKey[bool]()


class GateSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._xdist: dict[str, Any] = getattr(config, "workerinput", {})
        self._suites: dict[Path, Suite] = {}
        self._suite_of_module: dict[Path, Suite] = {}
        self._crews: dict[Path, Crew] = {}
        self._resources = ExitStack()
        self._thread_limit: ExitStack | None = None

    @staticmethod
    def of(config: pytest.Config) -> GateSession:
        if not hasattr(config.option, "facegate_config"):
            pytest.fail("facegate's plugin is switched off, so the gate cannot run", pytrace=False)
        session = config.pluginmanager.get_plugin("facegate-session")
        if not isinstance(session, GateSession):
            session = GateSession(config)
            config.pluginmanager.register(session, "facegate-session")
        return session

    def parametrise(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.function.__name__ not in _ARGUMENT_OF_TEST:  # a subclass's own test
            return
        suite = self._open_suite(metafunc.definition.path)
        if suite.config is None:
            pytest.fail(suite.error, pytrace=False)
        argument = _ARGUMENT_OF_TEST[metafunc.function.__name__]
        metafunc.parametrize(argument, parameters(suite.config, argument))

    def measure(self, item: pytest.Item, subject: Subject) -> Coordinator:
        """Have the test's levels measured, here or elsewhere. Its result can then be asked for."""
        suite = self._suite_of_module[item.path]
        cases = self._needed(suite, subject)
        if not cases:
            pytest.skip("only some of its levels were selected")
        coordinator, crew = self._coordinator(suite), self._crew(suite)
        if self._xdist and self._thread_limit is None:
            self._thread_limit = ExitStack()
            self._thread_limit.enter_context(one_thread())
        if item.stash.get(_HAS_RUN, False):  # a plugin is retrying it
            crew.forget_failures()
            coordinator.retry(cases)
        item.stash[_HAS_RUN] = True
        crew.complete(cases)
        if further := coordinator.further_cases(cases):
            crew.complete(further)
        return coordinator

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        if shard := self._config.option.facegate_shard:
            self._keep_to_shard(items, shard)
        ours = {place: item for place, item in enumerate(items) if subject_of(item)}
        modules = list(dict.fromkeys(item.path for item in ours.values()))

        def order(item: pytest.Item) -> tuple[int, int, int]:
            return modules.index(item.path), *running_order(*self._about(item))

        for place, item in zip(ours, sorted(ours.values(), key=order), strict=True):
            items[place] = item

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        subjects: dict[Path, list[Subject]] = {path: [] for path in self._suites}
        others = []
        for item in session.items:
            if subject := subject_of(item):
                subjects[self._suite_of_module[item.path].path].append(subject)
            else:
                others.append(item)
        for path, suite in self._suites.items():
            suite.selected_levels = {subject for subject in subjects[path] if isinstance(subject, Case)}
            needed = (case for subject in subjects[path] for case in self._needed(suite, subject))
            suite.needed = list(dict.fromkeys(needed))
            plan = Plan(
                suite=self._suite_name(suite),
                fingerprint=suite.config.fingerprint if suite.config else "",
                error=suite.error,
                cases=[(tuple(case.curve), case.level) for case in suite.needed],
                other_tests=bool(others),
                other_snapshots=any("snapshot" in getattr(item, "fixturenames", ()) for item in others),
            )
            if runs_tests(self._config):
                self._send(plan)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        setattr(report, GATE_TEST, subject_of(item) is not None)
        return report

    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """The project's other tests get the models' memory back, and their threads."""
        if subject_of(item) and not (nextitem and subject_of(nextitem) and nextitem.path == item.path):
            for crew in self._crews.values():
                crew.rest()
            if self._thread_limit:
                self._thread_limit.close()
                self._thread_limit = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._resources.close()

    def wholly_selected_configs(self) -> list[Path]:
        """Those of which every level's test was selected."""
        return [
            suite.path
            for suite in self._suites.values()
            if suite.config and suite.selected_levels >= set(suite.config.cases())
        ]

    def _open_suite(self, module: Path) -> Suite:
        path = module.parent / CONFIG_NAME
        try:
            named = self._config.option.facegate_config
            path = self._config.invocation_params.dir / named if named else find_config(module.parent)
            if path not in self._suites:
                config = load_config(path)
                config.cases()
                self._suites[path] = Suite(path, config)
        except USER_ERRORS as error:
            self._suites[path] = Suite(path, error=str(error))
        return self._suite_of_module.setdefault(module, self._suites[path])

    def _about(self, item: pytest.Item) -> tuple[Config, Subject]:
        config, subject = self._suite_of_module[item.path].config, subject_of(item)
        assert config
        assert subject
        return config, subject

    def _needed(self, suite: Suite, subject: Subject) -> list[Case]:
        """A curve or release that is selected alone, or by --lf, brings its levels along.

        If only some of its levels were selected, the others are not wanted, and it needs none.
        """
        assert suite.config
        cases = cases_of(suite.config, subject)
        selected = sum(case in suite.selected_levels for case in cases)
        if selected in (0, len(cases)) or self._config.getoption("lf", False):
            return cases
        return []

    def _keep_to_shard(self, items: list[pytest.Item], shard: tuple[int, int]) -> None:
        own = {
            suite.path: set(cases_of_shard(suite.config, shard, mode(self._config)))
            for suite in self._suites.values()
            if suite.config
        }
        kept, deselected = [], []
        for item in items:
            if subject_of(item):
                config, subject = self._about(item)
                if not own[self._suite_of_module[item.path].path].issuperset(cases_of(config, subject)):
                    deselected.append(item)
                    continue
            kept.append(item)
        self._config.hook.pytest_deselected(items=deselected)
        items[:] = kept

    def _suite_name(self, suite: Suite) -> str:
        if named := self._config.option.facegate_config:
            return named
        return Path(os.path.relpath(suite.path, self._config.rootpath)).as_posix()

    def _send(self, plan: Plan) -> None:
        if self._xdist:
            self._xdist[CHANNEL].send(("plan", tuple(plan)))
        else:
            self._relay.plans.append(plan)

    def _coordinator(self, suite: Suite) -> Coordinator:
        if self._xdist:
            return remote_coordinator(self._xdist[CHANNEL], self._suite_name(suite))
        return self._relay.controller.coordinator(self._suite_name(suite))

    def _crew(self, suite: Suite) -> Crew:
        if suite.path not in self._crews:
            crew = Crew(self._config, suite, self._coordinator(suite))
            self._crews[suite.path] = self._resources.enter_context(closing(crew))
        return self._crews[suite.path]

    @property
    def _relay(self) -> Any:
        return self._config.pluginmanager.get_plugin("facegate-relay")
