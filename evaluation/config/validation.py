"""Checking a table of the config, with errors that name the file, the line and the nearest right key."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ..errors import FacegateError, nearest

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class TomlText:
    """The text of a TOML file."""

    path: Path
    text: str

    def error(self, keys: Keys, cause: str) -> FacegateError:
        place = str(self.path)
        if line := self._line(keys):
            place += f", line {line}"
        if names := [key for key in keys if isinstance(key, str)]:
            place += ": " + ".".join(names)
        return FacegateError(f"{place}: {cause}")

    def validate[Model: BaseModel](self, model: type[Model], table: object, keys: Keys) -> Model:
        try:
            return model.model_validate(table, context={"root": self.path.parent})
        except ValidationError as error:
            # A misspelt key also makes the right one missing; the misspelling is the cause.
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise FacegateError(str(self._explain(model, table, keys, problems))) from None

    def _explain(self, model: type[BaseModel], table: Any, keys: Keys, problems: list[Any]) -> FacegateError:
        problem = problems[0]
        inner: list[str | int] = []
        for key in problem["loc"]:  # past the data's own keys, the location names a member of a union
            if not isinstance(table, dict | list) or (isinstance(table, list) and isinstance(key, str)):
                break
            inner.append(key)
            table = table[key] if isinstance(table, list) else table.get(key)
        value, text = problem["input"], problem["msg"].removeprefix("Value error, ")
        match problem["type"]:
            case "extra_forbidden":
                cause = f"unknown key; {nearest(inner[-1], _model_at(model, inner).model_fields)}"
            case "missing":
                cause = "this key is needed"
            case "literal_error":
                choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
                cause = f"{value!r} is not known; {nearest(value, choices)}"
            case "model_type" | "dict_type":
                cause = f"expected a table, not {value!r:.60}"
            case _ if isinstance(value, dict):
                cause = text
            case _:
                cause = f"{value!r:.60} is not valid: {text[0].lower()}{text[1:]}"
        return self.error((*keys, *inner), cause)

    def _line(self, keys: Keys) -> int | None:
        """The line that names the most of `keys`, in order. The TOML parser keeps no positions."""
        lines, found, previous = self.text.split("\n"), None, ""
        for key in keys:
            name = re.escape(key if isinstance(key, str) else previous)
            pattern = re.compile(rf"""^[^#]*?(?<![\w-]){name}["']?\s*[=.\]]""")
            hits = [number for number in range(found or 0, len(lines)) if pattern.match(lines[number])]
            skip, previous = (0, key) if isinstance(key, str) else (key, previous)
            found = hits[skip] if len(hits) > skip else found
        return None if found is None else found + 1


def _model_at(model: type[BaseModel], keys: list[str | int]) -> type[BaseModel]:
    for key in keys[:-1]:
        if isinstance(key, str):
            annotation = model.model_fields[key].annotation
            options = (annotation, *get_args(annotation))
            model = next(kind for kind in options if isinstance(kind, type) and issubclass(kind, BaseModel))
    return model
