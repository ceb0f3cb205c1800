"""The trained window classifiers that ship with the package, and their file format."""

from pathlib import Path

SHIPPED = Path(__file__).parent
