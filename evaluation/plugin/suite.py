"""The gate's tests. A project runs them by importing `TestFaceGate` into a test module."""

import pytest
from syrupy.assertion import SnapshotAssertion

from ..gate.cases import Case, Curve
from .worker import Worker


@pytest.mark.facegate
class TestFaceGate:
    __test__ = True  # collected whatever the project's python_classes says

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        Worker.of(metafunc.config).parametrise(metafunc)

    def test_level(self, case: Case, request: pytest.FixtureRequest, snapshot: SnapshotAssertion) -> None:
        """A detector is no worse than its baseline at one level; or a study model's AUPR is not."""
        Worker.of(request.config).check(request.node, case, snapshot)

    def test_curve(self, curve: Curve) -> None:
        """It is no worse on average over a distortion's levels.

        The levels run on different workers, so the controller reports this test once it has them all.
        """
        pytest.fail(f"the curve test of {curve.id} was run outside facegate's plugin", pytrace=False)


for _test in TestFaceGate.test_level, TestFaceGate.test_curve:
    vars(_test)["__test__"] = True  # and whatever its python_functions says
