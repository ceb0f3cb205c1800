"""Dataclasses of arrays as .npz bytes, without pickle."""

import io
import zipfile
import zlib
from dataclasses import fields
from typing import Any, Self

import numpy as np

from ..errors import FacegateError


class Arrays:
    """A base for dataclasses whose fields are numeric arrays, plain values, and tuples of strings."""

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **{field.name: getattr(self, field.name) for field in fields(self)})  # pyright: ignore[reportArgumentType]
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data)) as file:
                return cls(**{name: _plain(file[name]) for name in file})
        except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise FacegateError(
                f"stored {cls.__name__} are damaged, or of another version: {error}"
            ) from error


def _plain(array: np.ndarray) -> Any:
    if array.ndim == 0:
        return array.item()
    return tuple(array.tolist()) if array.dtype.kind == "U" else array
