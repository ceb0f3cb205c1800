"""These tests need the wheels that `make test-environments` puts in place of the usual ones."""

import os

collect_ignore_glob = [] if os.environ.get("FACEGATE_OTHER_WHEELS") else ["test_*.py"]
