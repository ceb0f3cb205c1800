"""Which detection finds which face."""

import numpy as np

from ...detectors.boxes import areas, intersections, iou

MATCH_IOU = 0.5
FALSE = -1
IGNORED = -2
_ROWS_AT_ONCE = 256


def match(faces: np.ndarray, ignored: np.ndarray, detections: np.ndarray) -> np.ndarray:
    """For each detection, best score first: the index of its face, `FALSE` or `IGNORED`.

    Each takes the free face that it overlaps most. One that gets none is ignored if at least half of it
    lies in an ignore region, which is COCO's rule for crowds.
    """
    outcome = np.full(len(detections), FALSE)
    taken: set[int] = set()
    for start in range(0, len(detections), _ROWS_AT_ONCE):
        rows = detections[start : start + _ROWS_AT_ONCE]
        if len(ignored):
            inside = intersections(rows, ignored).max(axis=1)
            outcome[start : start + len(rows)][(inside > 0) & (inside >= MATCH_IOU * areas(rows))] = IGNORED
        overlap = iou(rows, faces)
        row, face = np.nonzero(overlap >= MATCH_IOU)
        order = np.lexsort((-overlap[row, face], row))
        for detection, candidate in zip((row[order] + start).tolist(), face[order].tolist(), strict=True):
            if outcome[detection] < 0 and candidate not in taken:
                outcome[detection] = candidate
                taken.add(candidate)
    return outcome
