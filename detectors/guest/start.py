"""The script that a detector's process runs. Any Python 3 can run it far enough to say what it lacks.

Its argument names the module that serves a built-in detector. Without one it is a user's, and this folder is
imported under a name of its own, so that nothing else of facegate has to be there.
"""

import importlib
import importlib.util
import io
import json
import os
import sys
from typing import IO

GUEST = "_facegate_guest"


def _private_pipes() -> "tuple[IO[bytes], IO[bytes]]":
    """The detector keeps its prints, and neither it nor a process that it forks can use or hold the pipes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a print that Windows cannot encode must not fail a level
        sys.stdout.reconfigure(errors="backslashreplace")

    def let_go() -> None:
        os.dup2(nowhere, requests.fileno())
        os.dup2(nowhere, replies.fileno())

    if sys.platform != "win32" and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=let_go)
    return requests, replies


def _what_is_lacking() -> str:
    if sys.hexversion < 0x03090000:
        return f"{sys.executable} is Python {sys.version.split()[0]}, and a detector needs 3.9 or later"
    try:
        importlib.import_module("numpy")
    except ImportError as error:
        return f"{sys.executable} needs numpy to run a detector: {error}"
    return ""


def _import_guest(folder: str) -> None:
    spec = importlib.util.spec_from_file_location(GUEST, os.path.join(folder, "__init__.py"))
    assert spec
    sys.modules[GUEST] = importlib.util.module_from_spec(spec)


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    requests, replies = _private_pipes()
    if lacking := _what_is_lacking():
        requests.readline()
        replies.write(json.dumps({"error": lacking, "arrays": []}).encode() + b"\n")
        replies.flush()
    elif sys.argv[1:]:
        importlib.import_module(sys.argv.pop()).serve_built_in(requests, replies)
    else:
        _import_guest(folder)
        serve = importlib.import_module(f"{GUEST}.serve")
        serve.serve(requests, replies, serve.load_user_model)


if __name__ == "__main__":
    try:
        main()
    except (BrokenPipeError, KeyboardInterrupt):
        sys.exit()
