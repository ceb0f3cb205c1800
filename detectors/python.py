"""A user's own function or class."""

import glob
import os
import re
import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, PrivateAttr

from .base import Batch, Detect, Detector, DetectorError, Image
from .guest.layouts import Layout
from .guest.model import Recipe, UserModel


def _check_call(call: str) -> str:
    if not re.fullmatch(r"\w[\w.]*:[\w.]+", call) or ".py:" in call:
        raise ValueError('it must read "module:name", as in "my_model:detect"')
    return call


Call = Annotated[str, AfterValidator(_check_call)]


class Python(Detector):
    call: Call
    params: dict[str, Any] = Field(default_factory=dict)
    files: list[str] | None = None
    """Files, folders or patterns that the result depends on. Listing them switches the cache on."""
    color: Literal["rgb", "bgr"] = "rgb"
    boxes: Layout = "xyxy"
    """The default does not serve for keys that can mean two things."""
    normalized: bool = False
    """Whether coordinates are fractions of the image's sides."""
    score_column: int | None = None
    batch: Batch | None = None
    """If set, it takes a list of up to so many images, and returns a list."""
    python: str | None = None
    """The interpreter that runs it. By default, facegate's own."""
    _folder: Path = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        self._folder = Path((context or {}).get("root", "")).absolute()

    def parameters(self) -> dict[str, Any]:
        """Where the interpreter lies is no part of the model. Its libraries are recorded by themselves."""
        unset = {name for name in ("score_column", "batch") if getattr(self, name) is None}
        return self.model_dump(exclude={"python", *unset})

    def suits_a_device(self) -> bool:
        return self.batch is not None

    def batch_size(self) -> int:
        return self.batch or 1

    def weight_files(self) -> list[Path]:
        found = []
        for entry in self.files or []:
            named = self._path(entry)
            if named.is_dir():
                pattern = f"{glob.escape(str(named))}/**"
            elif named.exists():
                pattern = glob.escape(str(named))
            else:
                pattern = entry
            matches = glob.glob(pattern, root_dir=self._folder, recursive=True, include_hidden=True)
            paths = [self._folder / match for match in sorted(matches) if "__pycache__" not in match]
            if not (paths := [path for path in paths if path.is_file()]):
                raise DetectorError(f"`files` lists {entry!r}, but there is no such file in {self._folder}")
            found += paths
        return found

    def interpreter(self) -> Path | None:
        """A path, or a bare name on PATH. Following a link would leave its virtual environment."""
        if self.python is None:
            return None
        is_path = bool(re.search(r"[/\\]", self.python))
        found = shutil.which(self._path(self.python) if is_path else self.python)
        if found is None:
            raise DetectorError(
                f"`python` names {self.python!r}, but there is no such program "
                f"{f'in {self._folder}' if is_path else 'on PATH'}; create the model's environment first"
            )
        return Path(os.path.abspath(found))

    def recipe(self) -> Recipe:
        return Recipe(
            call=self.call,
            folder=str(self._folder),
            params=self.params,
            batched=self.batch is not None,
            score_column=self.score_column,
            layout=self.boxes,
            normalized=self.normalized,
            layout_is_stated="boxes" in self.model_fields_set,
        )

    def in_its_colours(self, image: Image) -> np.ndarray:
        if self.color == "rgb":
            return image
        import cv2

        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)

    def load_with_points(self, threads: int | None = None) -> Detect:
        """In this process, whatever `python` says. The gate gives it a process of its own."""
        model = UserModel(self.recipe())
        return lambda image: model([self.in_its_colours(image).copy()])[0]

    def _path(self, text: str) -> Path:
        return self._folder / Path(text.replace("\\", "/")).expanduser()
