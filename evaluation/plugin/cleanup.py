"""syrupy deletes what it does not know in a `__snapshots__` folder. This hides baselines from it."""

import pytest

_DETAILS = "*." + "[0-9a-f]" * 16 + ".xz"


class SnapshotCleanupGuard:
    def __init__(self, config: pytest.Config) -> None:
        self._folder_name = config.option.snapshot_dirname
        # syrupy takes this very list when the session starts, before it is known what has to be in it.
        self._ignored = config.option.ignore_file_extensions = list(
            config.option.ignore_file_extensions or []
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Also where the gate is not collected, since an update of other snapshots would delete them."""
        folders = {item.path.parent / self._folder_name for item in items}
        if any(any(folder.rglob(_DETAILS)) for folder in folders):
            self._ignored += ["json", "md", "xz"]
