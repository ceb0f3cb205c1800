"""The controlling pytest process: it has each config's `Coordinator`, and writes the report."""

import os
import sys
from collections.abc import Generator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from ..config import Case, Config, Curve, load_config
from ..errors import USER_ERRORS, FacegateError
from ..gate.execution import Coordinator, cases_of_shard
from ..gate.options import Options
from ..gate.results import Results
from ..inference import DistortedImages
from ..report import REPORT_FOLDER, ReportFolder, publish, terminal_lines
from ..report.escaping import printable
from .link import answer
from .messages import GATE_TEST, Plan, Reply, Request
from .options import mode


@dataclass
class _Run:
    """Of one config."""

    report_folder: Path
    coordinator: Coordinator | None
    """None if the config cannot be read."""
    problems: list[str]
    results: Results | None = None


def _is_the_gates(report: object) -> bool:
    """A report's keywords would not do: they hold the names of the folders above its test."""
    return getattr(report, GATE_TEST, False)


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._runs: dict[str, _Run] = {}
        self._crashes: dict[str, str] = {}
        self._empty_shard = False
        # While a test runs in this process, pytest points the standard output elsewhere.
        self._terminal = os.fdopen(os.dup(1), "w", errors="replace")
        config.add_cleanup(self._close)

    @property
    def has_runs(self) -> bool:
        return bool(self._runs)

    def coordinator(self, suite: str) -> Coordinator:
        coordinator = self._runs[suite].coordinator
        assert coordinator
        return coordinator

    def answer(self, request: Request) -> Reply:
        return answer(self.coordinator(request.suite), request)

    def take_plan(self, plan: Plan) -> None:
        """Every worker sends what it has collected. The first one's sets the run up."""
        if not (plan.cases or plan.error or self._config.option.facegate_shard):
            return
        if plan.suite not in self._runs:
            self._runs[plan.suite] = self._start(plan)
            self._leave_other_snapshots_alone(plan)
        run = self._runs[plan.suite]
        if run.coordinator and run.coordinator.config.fingerprint != plan.fingerprint:
            run.problems.append(f"A worker's {plan.suite} differs from the controller's. {plan.error}")
            pytest.exit(run.problems[-1], pytest.ExitCode.TESTS_FAILED)

    def pytest_runtest_logstart(self) -> None:
        """Under xdist this process is idle, so the report's slow imports need not wait for the end."""
        if self._runs and self._config.pluginmanager.has_plugin("dsession"):
            import_module("..report.outputs", __package__)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        worker = node.gateway.id
        for run in self._runs.values():
            if run.coordinator and (error := run.coordinator.abandon(worker, f"worker {worker} crashed")):
                self._crashes[worker] = error

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        if self._crashes:
            _, report.longrepr = self._crashes.popitem()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """On a terminal, the progress bar stands in for the dots of the gate's tests."""
        ours = _is_the_gates(report) and report.when == "call"
        if ours and self._terminal.isatty() and self._config.option.verbose <= 0 and report.passed:
            return "passed", "", ""
        return None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._empty_shard and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        try:
            for run in self._runs.values():
                run.results = self._finish(run)
                if not run.results.passed and session.exitstatus == pytest.ExitCode.OK:
                    session.exitstatus = pytest.ExitCode.TESTS_FAILED
        except KeyboardInterrupt:
            session.exitstatus = pytest.ExitCode.INTERRUPTED
            print("\nfacegate: interrupted, so the report is incomplete", file=self._terminal, flush=True)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """The verdict follows pytest's summaries. Without -v, it stands for the gate's failures there."""
        failures = terminalreporter.stats.get("failed", [])
        everything = list(failures)
        if self._config.option.verbose <= 0:
            failures[:] = self._not_in_the_verdict(failures)
        try:
            yield
        finally:
            hidden = len(everything) - len(failures)
            failures[:] = everything
        for run in self._runs.values():
            if run.results is None:
                continue
            terminalreporter.write_sep("=", "facegate", green=run.results.passed, red=not run.results.passed)
            for line in terminal_lines(run.results):
                terminalreporter.write_line(printable(line, sys.stdout))
            hint = " (-v also prints each failed test)" if hidden else ""
            terminalreporter.write_line(f"Report: {run.report_folder / 'index.html'}{hint}")

    def _not_in_the_verdict(self, failures: list[pytest.TestReport]) -> list[pytest.TestReport]:
        """The project's own, and the first of ours with an error, which has what the detector printed."""
        results = [run.results for run in self._runs.values() if run.results is not None]
        if all(results):
            return failures
        ours = [report for report in failures if _is_the_gates(report)]
        has_error = any(row.verdict == "error" for one in results for row in one.judged)
        kept = [report for report in ours if report.sections][:1] if has_error else []
        return [report for report in failures if report not in ours] + kept

    def _start(self, plan: Plan) -> _Run:
        option, here = self._config.option, self._config.invocation_params.dir
        path = (here if option.facegate_config else self._config.rootpath) / plan.suite
        path = path.parent.resolve() / path.name
        folder = here / option.facegate_report if option.facegate_report else path.parent / REPORT_FOLDER
        if any(run.report_folder == folder for run in self._runs.values()):
            raise pytest.UsageError("--facegate-report names one folder, and this run has several configs")
        options = self._options()
        try:
            ReportFolder(folder).clear()  # a run that is killed must not leave an earlier pass behind
        except (OSError, FacegateError) as error:
            raise pytest.UsageError(f"cannot write the report: {error}") from None
        try:
            return _Run(folder, self._coordinator(load_config(path), options, plan), [])
        except USER_ERRORS as error:
            if not plan.error:
                raise pytest.UsageError(str(error)) from None
            return _Run(folder, None, [str(error)])

    def _options(self) -> Options:
        option = self._config.option
        try:
            return Options(
                mode=mode(self._config),
                accept=option.facegate_accept,
                quick=option.facegate_quick,
                cache=not option.facegate_no_cache,
                shard=option.facegate_shard,
            )
        except FacegateError as error:
            raise pytest.UsageError(str(error)) from None

    def _coordinator(self, config: Config, options: Options, plan: Plan) -> Coordinator:
        option = self._config.option
        self._empty_shard = not cases_of_shard(config, options.shard, options.mode)
        cases = [Case(Curve(*curve), level) for curve, level in plan.cases]
        # `-n` starts its workers here, in this folder and environment. `--tx` may start them anywhere.
        elsewhere = self._config.pluginmanager.has_plugin("dsession") and not option.numprocesses
        return Coordinator(
            DistortedImages(config), options, cases, self._terminal, workers_elsewhere=elsewhere
        )

    def _leave_other_snapshots_alone(self, plan: Plan) -> None:
        """An update in which only the gate has snapshots is not meant to delete any file."""
        if not plan.other_snapshots:
            self._config.option.no_cleanup = True
        if not plan.other_tests:
            self._config.option.warn_unused_snapshots = True

    def _finish(self, run: _Run) -> Results:
        if run.coordinator is None:
            return publish(Results(problems=run.problems), run.report_folder)
        results = run.coordinator.finish().with_problems(*run.problems)
        return publish(results, run.report_folder, run.coordinator.images)

    def _close(self) -> None:
        for run in self._runs.values():
            if run.coordinator:
                run.coordinator.close()
        self._terminal.close()
