"""A pytest plugin for `facegate check`: it prints the configs whose whole gate was collected."""

from typing import Any

import pytest

PREFIX = "facegate would gate: "


@pytest.hookimpl(trylast=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    gate: Any = session.config.pluginmanager.get_plugin("facegate-session")
    for path in gate.wholly_selected_configs() if gate else []:
        print(f"\n{PREFIX}{path.resolve()}")
