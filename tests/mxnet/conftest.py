"""These tests need the wheel that `make test-mxnet` installs, and are absent without it."""

from importlib.metadata import distributions

collect_ignore_glob = [] if any(distributions(name="mxnet")) else ["test_*.py"]
