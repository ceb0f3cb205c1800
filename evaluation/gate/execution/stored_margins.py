"""margins.json, in which `facegate calibrate` keeps a team's own margins beside its baselines."""

import json
from collections.abc import Mapping
from pathlib import Path

from ...config import Config
from ...errors import FacegateError
from ...files import read_text, write_atomically
from ..records import Record
from ..rule import DEFAULT_MARGINS, Margins

FORMAT = 1
EVERY_DETECTOR = "*"


class _File(Record):
    format: int
    detectors: dict[str, Margins]


def margins_path(config: Config) -> Path:
    return config.gate.baselines / "margins.json"


def read_margins(config: Config) -> dict[str, Margins]:
    path = margins_path(config)
    if not path.exists():
        return {}
    try:
        document = json.loads(read_text(path))
        if document["format"] > FORMAT:
            raise FacegateError(f"{path} has the newer format {document['format']}; upgrade facegate")
        return _File.model_validate(document).detectors
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = str(error).splitlines()[0]
        raise FacegateError(f"{path} is damaged, or `facegate calibrate` did not write it: {cause}") from None


def write_margins(config: Config, detector: str, margins: Margins) -> None:
    stored = _File(format=FORMAT, detectors=read_margins(config) | {detector: margins})
    write_atomically(margins_path(config), stored.model_dump_json(indent=2) + "\n")


def margins_of(margins: Mapping[str, Margins], detector: str) -> Margins:
    return margins.get(detector) or margins.get(EVERY_DETECTOR) or DEFAULT_MARGINS
