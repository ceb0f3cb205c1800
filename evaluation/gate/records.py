"""Frozen values that can be sent to another process or stored as JSON."""

import base64
import zlib
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are checked and converted as a new record's are."""
        fields = type(self).model_fields
        assert changes.keys() <= fields.keys()
        return type(self)(**{name: getattr(self, name) for name in fields} | changes)


def _array_to_plain(array: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"type": array.dtype.str, "shape": list(array.shape), "data": data}


def _array_from_plain(value: Any) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return value
    try:
        data = zlib.decompress(base64.b64decode(value["data"]))
        return np.frombuffer(data, value["type"]).reshape(value["shape"])
    except (zlib.error, LookupError, TypeError) as error:
        raise ValueError("it is not an array") from error


Array = Annotated[np.ndarray, PlainValidator(_array_from_plain), PlainSerializer(_array_to_plain)]
