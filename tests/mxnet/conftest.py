"""mxnet holds numpy under 2, so these tests run in an environment of their own and are absent elsewhere."""

from importlib.metadata import distributions

collect_ignore_glob = [] if any(distributions(name="mxnet")) else ["test_*.py"]
