"""Prints the newest released Python on the PATH or in pyenv, which may be the one running this."""

import os
import re
import subprocess
import sys
from pathlib import Path

# It has to be able to make a virtual environment, and packages have wheels only for released versions.
PROBE = "import ensurepip, sys; assert sys.version_info.releaselevel == 'final'; print(*sys.version_info[:3])"


def version(python: Path) -> list[int]:
    """Empty if it is of no use, as pyenv's shim for a version that is not selected."""
    result = subprocess.run([python, "-c", PROBE], capture_output=True, text=True, check=False)
    return [int(part) for part in result.stdout.split()]


pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*[0-9]/bin")]
files = [file for folder in folders for file in folder.glob("python3.*") if os.access(file, os.X_OK)]
pythons = [file for file in files if re.fullmatch(r"python3\.\d\d", file.name)]
print(max([Path(sys.executable), *pythons], key=version))
