"""Sharing the machine's cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from threadpoolctl import threadpool_limits


def cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def one_thread() -> Iterator[None]:
    """For OpenCV and BLAS. Where each core has a worker, more threads only get in each other's way."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
