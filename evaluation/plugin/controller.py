"""Gathering the workers' levels, reporting the curve tests, and writing the report."""

from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pytest

from ..config import Config, load_config
from ..datasets.known import fetch_known
from ..errors import USER_ERRORS, FacegateError
from ..gate.baseline import Files, read_files
from ..gate.cases import Case, Curve
from ..gate.ledger import Ledger
from ..gate.results import Judged, Results
from ..gate.shards import curves_of_shard
from ..gate.trial import Outcome, blank_result
from ..report import REPORT_FOLDER, ReportFolder, import_renderers, terminal_lines, write_report
from .progress import Progress
from .worker import update_mode


@dataclass
class _Run:
    """Of one config."""

    folder: Path
    ledger: Ledger | None
    results: Results
    pending: Counter[Curve] = field(default_factory=Counter)
    """How many of each curve's selected level tests are still to come."""
    curve_tests: dict[Curve, list[tuple[str, Any]]] = field(default_factory=dict)
    """Node ids and locations."""


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.progress = Progress(config)
        self._runs: dict[str, _Run] = {}
        self._levels: dict[str, tuple[_Run, Case]] = {}
        self._empty_shard = False

    def take_plan(self, plan: dict[str, Any]) -> None:
        """Every worker sends what it has collected. The first one's sets the run up."""
        shard = self._config.option.facegate_shard
        if not (plan["tests"] or plan["error"] or shard):
            return
        run = self._runs.get(plan["path"]) or self._start(plan)
        if run.ledger and run.results.config != plan["config"]:
            run.results.problems.append(
                f"A worker's {plan['path']} differs from the controller's. {plan['error']}"
            )
            pytest.exit(run.results.problems[-1], pytest.ExitCode.TESTS_FAILED)
        # Levels take long and differ much, so hand them out one by one; batches would leave cores idle.
        scheduler: Any = getattr(self._config.pluginmanager.get_plugin("dsession"), "sched", None)
        if plan["tests"] and hasattr(scheduler, "maxschedchunk") and not self._config.option.maxschedchunk:
            scheduler.maxschedchunk = 1

    def stored_files(self, path: str, curve: tuple[str, str, bool]) -> Files | str:
        ledger = self._runs[path].ledger
        try:
            return read_files(ledger.config.gate.baselines / Curve(*curve).file) if ledger else "no config"
        except FacegateError as error:
            return str(error)

    def _start(self, plan: dict[str, Any]) -> _Run:
        option, here = self._config.option, self._config.invocation_params.dir
        path = (here if option.facegate_config else self._config.rootpath) / plan["path"]
        folder = (
            here / option.facegate_report if option.facegate_report else path.resolve().parent / REPORT_FOLDER
        )
        if any(run.folder == folder for run in self._runs.values()):
            raise pytest.UsageError(
                "--facegate-report names one folder, and this run has several facegate.toml"
            )
        try:
            config = load_config(path.parent.resolve() / path.name)
            ledger = Ledger(
                config, updating=update_mode(self._config) == "update", shard=option.facegate_shard
            )
            run = _Run(folder, ledger, ledger.results)
            self._empty_shard = bool(option.facegate_shard) and not curves_of_shard(
                config, *option.facegate_shard
            )
        except USER_ERRORS as error:
            run = _Run(folder, None, Results(problems=[str(error)]))
            if not plan["error"]:
                raise pytest.UsageError(str(error)) from None
        try:
            ReportFolder(folder).clear()  # a run that is killed must not leave an earlier pass behind
        except (OSError, FacegateError) as error:
            raise pytest.UsageError(f"cannot write the report: {error}") from None
        for nodeid, (fields, level, location) in plan["tests"].items():
            curve = Curve(*fields)
            if level is None:
                run.curve_tests.setdefault(curve, []).append((nodeid, location))
            else:
                run.pending[curve] += 1
                self._levels[nodeid] = run, Case(curve, level)
        self._runs[plan["path"]] = run
        if run.ledger and run.pending:
            _download(run.ledger.config, {curve.detector for curve in run.pending})
        return run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        run, case = self._levels.get(report.nodeid, (None, None))
        if run and case and run.ledger:
            self._take_report(run.ledger, case, report)
            import_renderers()  # the first time, while the workers are busy with their first levels
        yield
        if run and case and run.ledger and report.when not in ("setup", "call"):
            del self._levels[report.nodeid]
            run.pending[case.curve] -= 1
            if not run.pending[case.curve]:
                tests = run.curve_tests.pop(case.curve, [])
                judged = run.ledger.close(case.curve, tested=bool(tests))
                for nodeid, location in tests:
                    self._report_curve(nodeid, location, judged)

    def _take_report(self, ledger: Ledger, case: Case, report: pytest.TestReport) -> None:
        if plain := vars(report).pop("facegate", None):
            outcome = Outcome.from_plain(plain, case)
            ledger.add(outcome)
            if outcome.result.failed and report.passed:
                report.outcome, report.longrepr = "failed", outcome.result.message
        elif report.failed:
            if report.when not in ("setup", "call", "teardown"):
                where = self.progress.where(report.nodeid) or f"at {case.curve.distortion} {case.level}"
                report.longrepr = f"detector {case.curve.detector}, {where}: {report.longrepr}"
            lines = report.longreprtext.strip().splitlines()
            cause = next((line[1:].strip() for line in lines if line.startswith("E ")), "".join(lines[-1:]))
            ledger.add(Outcome(blank_result(case, "error", cause)))

    def _report_curve(self, nodeid: str, location: Any, judged: Judged) -> None:
        outcome: Literal["passed", "failed", "skipped"] = "passed"
        reason: Any = None
        if judged.failed:
            outcome, reason = "failed", judged.message
        elif judged.verdict == "skipped":
            outcome, reason = (
                "skipped",
                (str(self._config.rootpath / location[0]), location[1], judged.message),
            )
        hook = self._config.hook
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for report in (
            pytest.TestReport(nodeid, location, {}, "passed", None, "setup"),
            pytest.TestReport(nodeid, location, {}, outcome, reason, "call"),
            pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"),
        ):
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._empty_shard and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        for run in self._runs.values():
            if run.ledger:
                run.ledger.finish()
            if missing := run.pending.total():
                run.results.problems.append(
                    f"The run stopped early: {missing} of its level tests did not run."
                )
            try:
                write_report(run.results, run.folder, run.ledger and run.ledger.config)
            except OSError as error:
                run.results.problems.append(f"The report could not be written: {error}")
            if not run.results.passed and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for run in self._runs.values():
            terminalreporter.write_sep("=", "facegate", green=run.results.passed, red=not run.results.passed)
            for line in terminal_lines(run.results):
                terminalreporter.write_line(line)
            terminalreporter.write_line(f"Report: {run.folder / 'index.html'}")


def _download(config: Config, detectors: set[str]) -> None:
    """Here the progress bar and the terms can be seen. What fails here is reported by the tests."""
    with suppress(*USER_ERRORS):
        if config.dataset.name:
            fetch_known(config.dataset.name)
        for name in detectors & config.detectors.keys():
            config.detectors[name].settings.weight_files()
