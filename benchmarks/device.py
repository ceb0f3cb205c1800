"""How busy a stand-in for a GPU is kept, from its first call to its last.

Run: python benchmarks/device.py [PHOTOGRAPHS]
"""

import sys

import numpy as np
from harness import FIRST_RECORDING, Project, photographs, python_detector

SETTINGS = "batch = 8", "batch = 32", "copies = 1"


def usage(project: Project) -> str:
    log = project.path / "device.log"
    lines = log.read_text().splitlines()
    log.unlink()
    starts, ends, sizes = np.array([line.split() for line in lines if line != "loaded"], float).T
    span = ends.max() - starts.min()
    return (
        f"{lines.count('loaded')} loaded, busy {(ends - starts).sum() / span:.0%} of {span:.1f} s "
        f"({0.003 * sizes.sum() / span:.0%} at exactly 3 ms), {sizes.mean():.1f} images per call"
    )


def main(count: int) -> None:
    project = Project("")
    for setting in SETTINGS:
        detector = python_detector("device", "Device", setting)
        project.config.write_text(f"{photographs(count)}max_side = 640\n{detector}")
        if setting == SETTINGS[0]:
            project.pytest(*FIRST_RECORDING)
            print(f"{setting}, recording: {usage(project)}", flush=True)
        for quick in False, True:
            for name in "pytest", "facegate run":
                project.interfaces(quick=quick)[name]()
                print(f"{setting}, {'quick' if quick else 'full'}, {name}: {usage(project)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
