"""The gate's tests. A project runs them by importing `TestFaceGate` into a test module."""

import pytest
from syrupy.assertion import SnapshotAssertion

from ..config import Case, Curve
from .selection import Release
from .session import GateSession
from .snapshots import matches_baseline


@pytest.mark.facegate
class TestFaceGate:
    __test__ = True  # collected whatever the project's python_classes says

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        GateSession.of(metafunc.config).parametrise(metafunc)

    def test_level(self, case: Case, request: pytest.FixtureRequest, snapshot: SnapshotAssertion) -> None:
        """A detector is no worse than its baseline at one level."""
        result = GateSession.of(request.config).measure(request.node, case).level(case)
        if not matches_baseline(snapshot, case, result):
            pytest.fail(result.message, pytrace=False)

    def test_curve(self, curve: Curve, request: pytest.FixtureRequest) -> None:
        """It is no worse on average over a distortion's levels."""
        result = GateSession.of(request.config).measure(request.node, curve).curve(curve)
        if result.failed:
            pytest.fail(result.message, pytrace=False)

    def test_release(self, release: Release, request: pytest.FixtureRequest) -> None:
        """It is no worse as a whole: over all levels, in each group of faces, and with enough evidence."""
        result = GateSession.of(request.config).measure(request.node, release).release(release.detector)
        if result.failed:
            pytest.fail(result.message, pytrace=False)


for _test in TestFaceGate.test_level, TestFaceGate.test_curve, TestFaceGate.test_release:
    vars(_test)["__test__"] = True  # and whatever its python_functions says
