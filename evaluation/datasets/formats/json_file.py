"""JSON -> checked records. Pydantic's parser refuses nesting deeper than 200 levels."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from ...errors import FacegateError

Parsed = TypeVar("Parsed")


def _as_text(value: object) -> object:
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


Identifier = Annotated[str, BeforeValidator(_as_text)]
"""Converters write the same id as 7, 7.0 and "7"."""


class Record(BaseModel):
    """An object written by another tool; keys that are not needed are passed over."""

    model_config = ConfigDict(allow_inf_nan=False)


def parse_json(text: str, shape: TypeAdapter[Parsed], where: str, expected: str) -> Parsed:
    """`expected` names the format in messages."""
    try:
        return shape.validate_json(text)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        cause = first["msg"].replace("recursion limit exceeded", "nested deeper than the limit of 200 levels")
        raise FacegateError(f"{where}: not {expected}: {place.lstrip('.') or 'the text'}: {cause}") from None
