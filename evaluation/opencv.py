"""Importing OpenCV, with the remedy for the usual failure on a server."""

from importlib import import_module


class OpenCvImportError(ImportError):
    """Its message is complete, and the commands show it without a traceback."""


def import_opencv() -> None:
    try:
        import_module("cv2")
    except ImportError as error:
        if "cannot open shared object file" not in str(error):
            raise
        raise OpenCvImportError(
            f"OpenCV needs a system library ({error}). Run `apt-get install libgl1 libglib2.0-0`, or in "
            "facegate's environment `pip uninstall -y opencv-python; pip install 'opencv-python-headless<5'`."
        ) from None
