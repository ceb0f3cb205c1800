"""Which of a detector's cached entries were made from the files that are there now.

A detector can open a file at any image, so this cannot be part of its key. Each entry carries the state of
the files when it was made, and a record beside the entries says which files to look at.
"""

import json
import uuid

from ..runners import Runner
from ..runners.unlisted import Accesses, UnlistedFiles
from .cache import CacheFile

_MOST_STATES = 20
"""A detector that opens other files for every image cannot be followed, and is cached for one run only."""


class Inputs:
    def __init__(self, files: UnlistedFiles, runner: Runner, record: CacheFile) -> None:
        self._files, self._runner, self._record = files, runner, record
        self._at_load = self._accesses = files.relevant(runner.take_accesses())
        self._recorded: list[Accesses] = []
        self._states: dict[Accesses, str] = {}
        self._changes = 0
        self._this_run = uuid.uuid4().hex

    def valid_states(self) -> set[str]:
        entries = list(self._record.read().values())[-_MOST_STATES:]
        self._recorded = [Accesses(*map(frozenset, json.loads(entry))) for entry in entries]
        return {self._this_run, *(self._state(one.joined(self._at_load)) for one in self._recorded)}

    def present_state(self) -> str:
        """For an entry that has just been made."""
        opened = self._files.relevant(self._runner.take_accesses())
        if self._changes < _MOST_STATES and (accesses := self._accesses.joined(opened)) != self._accesses:
            self._accesses, self._changes = accesses, self._changes + 1
        if self._changes == _MOST_STATES:
            return self._this_run
        if self._accesses not in self._recorded:
            self._record.add(uuid.uuid4().hex, json.dumps([*map(sorted, self._accesses)]).encode())
            self._recorded.append(self._accesses)
        return self._state(self._accesses)

    def _state(self, accesses: Accesses) -> str:
        if accesses not in self._states:
            self._states[accesses] = self._files.state(accesses)
        return self._states[accesses]
