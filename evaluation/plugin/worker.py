"""Collecting the gate's tests and running its levels: in each xdist worker, or in the only process."""

import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from syrupy.assertion import SnapshotAssertion

from ..config import Config, find_config, load_config
from ..errors import USER_ERRORS, FacegateError
from ..files import fingerprint
from ..gate.baseline import Files
from ..gate.bench import Bench, Mode
from ..gate.cases import Case, Curve
from ..gate.run import one_thread
from ..gate.shards import curves_of_shard
from ..gate.sweep import Sweep
from .relay import CHANNEL
from .snapshots import assert_baseline

_OUTCOME = pytest.StashKey[dict[str, Any]]()


def update_mode(config: pytest.Config) -> Mode:
    if getattr(config.option, "update_new_snapshots_only", False):
        return "update new"
    return "update" if getattr(config.option, "update_snapshots", False) else "gate"


@dataclass
class _Suite:
    """The tests of one config."""

    path: Path
    config: Config | None = None
    error: str = ""
    bench: Bench | None = None
    tests: dict[str, tuple[Any, ...]] = field(default_factory=dict)


class Worker:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._input: dict[str, Any] = getattr(config, "workerinput", {})
        self._suites: dict[Path, _Suite] = {}
        self._by_module: dict[Path, _Suite] = {}
        self._resources = ExitStack()
        self._running = ""

    @staticmethod
    def of(config: pytest.Config) -> "Worker":
        if not hasattr(config.option, "facegate_config"):
            pytest.fail("facegate's plugin is switched off, so the gate cannot run", pytrace=False)
        worker = config.pluginmanager.get_plugin("facegate-worker")
        if not isinstance(worker, Worker):
            config.pluginmanager.register(worker := Worker(config), "facegate-worker")
        return worker

    def parametrise(self, metafunc: pytest.Metafunc) -> None:
        suite = self._suite(metafunc.definition.path)
        if suite.config is None:
            pytest.fail(suite.error, pytrace=False)
        name, values = (
            ("case", suite.config.cases())
            if "case" in metafunc.fixturenames
            else ("curve", suite.config.matrix)
        )
        ids = ["aupr-" * _curve(value).study + value.id for value in values]
        metafunc.parametrize(
            name, [pytest.param(value, id=id) for value, id in zip(values, ids, strict=True)]
        )

    def check(self, item: pytest.Item, case: Case, snapshot: SnapshotAssertion) -> None:
        suite, self._running = self._by_module[item.path], item.nodeid
        bench = suite.bench = suite.bench or self._open_bench(suite)
        outcome = bench.check(case, partial(assert_baseline, snapshot, bench))
        item.stash[_OUTCOME] = outcome.to_plain()
        if outcome.result.failed:
            pytest.fail(outcome.result.message, pytrace=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        self._add_levels_of_curves(items)
        if shard := self._config.option.facegate_shard:
            own = {
                path: curves_of_shard(suite.config, *shard)
                for path, suite in self._by_module.items()
                if suite.config
            }
            others = [item for item in items if (test := _test(item)) and _curve(test) not in own[item.path]]
            self._config.hook.pytest_deselected(items=others)
            left_out = set(others)
            items[:] = [item for item in items if item not in left_out]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if test := _test(item):
                level = test.level if isinstance(test, Case) else None
                self._by_module[item.path].tests[item.nodeid] = (
                    tuple(_curve(test)),
                    level,
                    tuple(item.location),
                )
        if not self._config.option.collectonly and not self._config.getoption("setuponly", False):
            for suite in self._suites.values():
                settings = suite.config and suite.config.fingerprint
                plan = {
                    "path": self._name(suite),
                    "config": settings,
                    "error": suite.error,
                    "tests": suite.tests,
                }
                self._send("plan", plan)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        return True if isinstance(_test(item), Curve) else None  # the controller reports it

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _OUTCOME in item.stash:  # not in user_properties, which would leak into JUnit XML
            vars(report)["facegate"] = item.stash[_OUTCOME]
            del item.stash[_OUTCOME]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._resources.close()

    def _suite(self, module: Path) -> _Suite:
        path = module.parent / "facegate.toml"
        try:
            named = self._config.option.facegate_config
            path = self._config.invocation_params.dir / named if named else find_config(module.parent)
            if path not in self._suites:
                config = load_config(path)
                config.cases()
                self._suites[path] = _Suite(path, config)
        except USER_ERRORS as error:
            self._suites[path] = _Suite(path, error=str(error))
        return self._by_module.setdefault(module, self._suites[path])

    def _name(self, suite: _Suite) -> str:
        """Of the config, as the controller can find it from a root folder of its own."""
        return (
            self._config.option.facegate_config
            or Path(os.path.relpath(suite.path, self._config.rootpath)).as_posix()
        )

    def _add_levels_of_curves(self, items: list[pytest.Item]) -> None:
        """A curve test asked for alone, or by --lf, would otherwise be skipped and look like a pass."""
        selected = {(item.parent, test) for item in items if (test := _test(item))}
        with_levels = {(parent, test.curve) for parent, test in selected if isinstance(test, Case)}
        needy = {entry for entry in selected if isinstance(entry[1], Curve)}
        if not getattr(self._config.option, "lf", False):
            needy -= with_levels
        for parent in dict.fromkeys(item.parent for item in items if (item.parent, _test(item)) in needy):
            assert isinstance(parent, pytest.Collector)
            start = next(index for index, item in enumerate(items) if item.parent is parent)
            items[start:start] = [
                item
                for item in parent.collect()
                if isinstance(item, pytest.Item)
                and isinstance(case := _test(item), Case)
                and (parent, case.curve) in needy
                and (parent, case) not in selected
            ]

    def _open_bench(self, suite: _Suite) -> Bench:
        assert suite.config
        base: Path = self._config._tmp_path_factory.getbasetemp()  # pyright: ignore[reportAttributeAccessIssue]
        shared = (
            base.parent if base.name.startswith("popen-") else base
        )  # local workers get folders side by side
        scratch = shared / f"facegate-{fingerprint([self._input.get('testrunuid'), self._name(suite)])}"
        scratch.mkdir(exist_ok=True)
        if self._input:
            self._resources.enter_context(one_thread())
        sweep = Sweep(
            suite.config,
            scratch,
            cache=not self._config.option.facegate_no_cache,
            threads=1 if self._input else None,
            progress=lambda *where: self._send("progress", (self._running, *where)),
        )
        self._resources.enter_context(closing(sweep))
        return Bench(sweep, update_mode(self._config), partial(self._stored_files, suite))

    def _stored_files(self, suite: _Suite, curve: Curve) -> Files:
        reply = self._send("baseline", (self._name(suite), tuple(curve)))
        if self._input:
            reply = self._input[CHANNEL].receive()
        if isinstance(reply, str):
            raise FacegateError(reply)
        return reply

    def _send(self, kind: str, content: Any) -> Any:
        if self._input:
            return self._input[CHANNEL].send((kind, content))
        relay: Any = self._config.pluginmanager.get_plugin("facegate-relay")
        return relay.receive("", (kind, content))


def _test(item: pytest.Item) -> Case | Curve | None:
    values = (
        item.callspec.params.values()
        if isinstance(item, pytest.Function) and hasattr(item, "callspec")
        else ()
    )
    return next(
        (
            value
            for value in values
            if isinstance(value, Case | Curve) and item.get_closest_marker("facegate")
        ),
        None,
    )


def _curve(test: Case | Curve) -> Curve:
    return test.curve if isinstance(test, Case) else test
