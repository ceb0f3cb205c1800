"""These tests need the wheels that `make test-environments` or `make test-newest` installs."""

import os

collect_ignore_glob = [] if os.environ.get("FACEGATE_OTHER_WHEELS") else ["test_*.py"]
