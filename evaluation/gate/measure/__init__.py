"""A task -> a measurement."""

from .addon import AddonLevel
from .measurement import DatasetInfo, Measurement, Observation, Task
from .measurer import Measurer
from .probes import joined_probes, probe_sites, probes_agree, run_probes
from .reference import RecordedReferences, Reference, holds_as_anchor
from .scoring import Scoring
from .timing import time_detectors

__all__ = [
    "AddonLevel",
    "DatasetInfo",
    "Measurement",
    "Measurer",
    "Observation",
    "RecordedReferences",
    "Reference",
    "Scoring",
    "Task",
    "holds_as_anchor",
    "joined_probes",
    "probe_sites",
    "probes_agree",
    "run_probes",
    "time_detectors",
]
