"""Baselines as a syrupy extension.

Only comparing goes through syrupy. It would write level by level, from every worker, before it is known
whether the detector regressed. So the `Coordinator` carries out `--snapshot-update`.
"""

import json
from collections.abc import Iterator
from typing import Any, ClassVar, NoReturn

from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension

from ..config import Case
from ..gate.results import LevelResult


class BaselineExtension(AbstractSyrupyExtension):
    """A snapshot is one level's metrics. `matches_baseline` makes a subclass for each test."""

    file_extension = "json"
    location: ClassVar[str]
    result: ClassVar[LevelResult]

    @classmethod
    def get_location(cls, **_: Any) -> str:
        return cls.location

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        """Nothing: syrupy deletes what it discovers and a partial run did not use."""
        return SnapshotCollections()

    def serialize(self, data: Any, **_: Any) -> str:
        return json.dumps(data)

    def read_snapshot_data_from_location(self, **_: Any) -> str:
        return self.serialize(self.result.baseline)

    def matches(self, **_: Any) -> bool:
        """The metrics alone cannot decide it: the verdict pairs the two sides image by image."""
        return not self.result.failed

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        yield from self.result.message.splitlines()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    @classmethod
    def write_snapshot_collection(cls, **_: Any) -> NoReturn:
        raise TypeError("only facegate's coordinator writes baselines")

    def delete_snapshots(self, **_: Any) -> NoReturn:
        raise TypeError("facegate deletes no baseline")


def matches_baseline(snapshot: SnapshotAssertion, case: Case, result: LevelResult) -> bool:
    extension = type("Baseline", (BaselineExtension,), {"location": case.curve.file, "result": result})
    assertion = snapshot.use_extension(extension)
    assertion.update_snapshots = assertion.update_new_snapshots_only = False
    matches = assertion == result.metrics
    assertion.executions.clear()  # syrupy's summary would count the levels again, and no curve or release
    return matches
