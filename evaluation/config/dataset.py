"""The config's [dataset] table."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from ...detectors.base import ConfigPath, Settings

LabelFormat = Literal[
    "wider", "coco", "voc", "yolo", "csv", "dataturks", "fddb", "dlib", "cvat", "labelstudio", "labelme"
]

_FORMS = {
    "only": "give the path of a text file of image names, or a list of image names",
    "classes": 'give a list of class names or numbers, such as ["face"]',
    "box_scale": "give two factors above 0 and at most 4, for width and height, such as [0.8, 0.8]",
}
_NEED_LABELS = ("split", "classes", "min_face", "box_scale", "labelled_on")
_Factor = Annotated[float, Field(gt=0, le=4)]


class DatasetConfig(Settings):
    """Where the images and labels are, and which of them count."""

    format: Literal["demo", LabelFormat] | None = None
    labels: ConfigPath | None = None
    images: ConfigPath | None = None
    name: Literal["wider-val", "wider-train"] | None = None
    split: str | None = None
    sample: Annotated[int, Field(ge=1)] | None = None
    only: ConfigPath | Annotated[list[str], Field(min_length=1)] | None = None
    max_side: Annotated[int, Field(ge=1)] | None = None
    min_face: Annotated[float, Field(ge=0)] = 0
    classes: Annotated[list[str | int], Field(min_length=1)] | None = None
    box_scale: Annotated[tuple[_Factor, _Factor], Field(strict=False)] = (1.0, 1.0)
    labelled_on: Literal["upright", "stored"] | None = None
    frames_per_clip: Annotated[int, Field(ge=1)] = 8

    @field_validator(*_FORMS, mode="wrap")
    @classmethod
    def _one_sentence(cls, value: Any, handler: ValidatorFunctionWrapHandler, info: Any) -> Any:
        """Pydantic would report each member of a union or tuple on its own."""
        if info.field_name == "only" and isinstance(value, str):
            value = Path(value)  # older versions of pydantic do not convert inside a strict union
        try:
            return handler(value)
        except ValueError:
            raise ValueError(_FORMS[info.field_name]) from None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        has_paths = self.labels is not None or self.images is not None
        if self.name is not None:
            if has_paths or self.format not in (None, "wider"):
                raise ValueError("name stands for format, labels and images; give either it or them")
        elif self.format is None and self.labels is None and self.images is not None:
            for key in _NEED_LABELS:
                if getattr(self, key) != DatasetConfig.model_fields[key].default:
                    raise ValueError(f"{key} applies to labels, and there are none; give labels or remove it")
        elif self.format is None and self.labels is None:
            raise ValueError('give labels, images or both, or a name such as "wider-val"')
        elif self.format == "demo":
            if has_paths:
                raise ValueError('format "demo" takes no labels or images; set format to that of your labels')
        elif self.labels is None:
            raise ValueError(f'format "{self.format}" needs labels, the path of the label file or folder')
        return self
