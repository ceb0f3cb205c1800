"""Baselines as a syrupy extension.

Only reading and comparing go through syrupy. It would write level by level, from every worker, and count a
write that is then withheld as an update. So `--snapshot-update` is carried out by the `Ledger`.
"""

import json
from collections.abc import Iterator
from typing import Any, ClassVar, NoReturn

from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension

from ..gate.bench import Bench
from ..gate.trial import Trial


class BaselineExtension(AbstractSyrupyExtension):
    """A snapshot is one level's line of a curve. `assert_baseline` makes a subclass for each test."""

    file_extension = "json"
    location: ClassVar[str]
    bench: Bench
    trial: Trial

    @classmethod
    def get_location(cls, **_: Any) -> str:
        return cls.location

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        """Nothing: syrupy deletes what it discovers and a partial run did not use."""
        return SnapshotCollections()

    def serialize(self, data: Any, **_: Any) -> str:
        return json.dumps(data)

    def read_snapshot_data_from_location(self, **_: Any) -> str:
        baseline = self.bench.baseline(self.trial.case.curve)
        return self.serialize(baseline and baseline.levels.get(self.trial.case.level))

    def matches(self, **_: Any) -> bool:
        """The lines alone cannot decide it: the verdict pairs the two sides image by image."""
        curve = self.trial.case.curve
        return self.trial.compare(self.bench.baseline(curve), self.bench.file(curve))

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        yield from self.trial.result.message.splitlines()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    @classmethod
    def write_snapshot_collection(cls, **_: Any) -> NoReturn:
        raise TypeError("only facegate's controller writes baselines")

    def delete_snapshots(self, **_: Any) -> NoReturn:
        raise TypeError("facegate deletes no baseline")


def assert_baseline(snapshot: SnapshotAssertion, bench: Bench, trial: Trial) -> None:
    """Leaves the verdict in the trial's result."""
    location = str(bench.config.gate.baselines / trial.case.curve.file)
    assertion = snapshot.use_extension(type("Baseline", (BaselineExtension,), {"location": location}))
    assertion.update_snapshots = assertion.update_new_snapshots_only = False
    extension = assertion.extension
    assert isinstance(extension, BaselineExtension)
    extension.bench, extension.trial = bench, trial
    matched = assertion == trial.line
    del extension.trial  # syrupy keeps its assertions for the whole session
    if not matched and (error := assertion.executions[0].exception):
        raise error
