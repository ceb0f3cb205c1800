"""What is to be measured. In a quick run it grows as the curves' evidence comes in."""

from collections.abc import Collection, Iterator, Sequence

from ...config import Case, Config, Curve
from ..measure import Task
from ..rule import LAST_STAGE, next_stages, stage_share
from .store import Store
from .verdicts import Verdicts


class Agenda:
    def __init__(
        self, config: Config, selected: Collection[Case], store: Store, verdicts: Verdicts, *, quick: bool
    ) -> None:
        self._config, self._store, self._verdicts = config, store, verdicts
        self._stages = dict.fromkeys(selected, LAST_STAGE)
        self._sampled: set[Curve] = set()
        self._settled: set[Curve] = set()
        for curve in config.matrix if quick else ():
            cases = config.cases(curve)
            if not curve.addon and all(case in self._stages for case in cases):
                self._sampled.add(curve)
                self._stages |= {case: 0 for case in cases if not self._has_requirement(case)}
        self.planned_cost = sum(self.cost(case, stage) for case, stage in self._stages.items())

    def tasks(self, cases: Sequence[Case]) -> Iterator[Task]:
        """Those that the cases' results rest on. For a sampled level, they are its whole curve's."""
        seen = set()
        for case in cases:
            if case.curve not in self._sampled:
                yield Task(case, LAST_STAGE)
            elif case.curve not in seen:
                seen.add(case.curve)
                self._extend(case.curve)
                yield from self._tasks_of(case.curve)

    def reopen(self) -> None:
        """After errors have been forgotten."""
        self._settled.clear()

    def unfinished(self) -> set[Case]:
        for curve in self._sampled:
            self._extend(curve)
        return {case for case, stage in self._stages.items() if not self._store.is_done(Task(case, stage))}

    def cost(self, case: Case, stage: int) -> float:
        """In passes over the dataset."""
        share = stage_share(self._config.distortion(case.curve.distortion), case.level, stage)
        if case.curve.addon:  # it infers nothing, and so counts for little
            return share / 10
        return share

    def _tasks_of(self, curve: Curve) -> list[Task]:
        return [Task(case, self._stages[case]) for case in self._config.cases(curve)]

    def _extend(self, curve: Curve) -> None:
        if curve in self._settled:
            return
        curves = [curve]
        if self._config.side_by_side:  # they go through the stages together, so the reference has one figure
            curves = [other for other in self._config.matrix if other.distortion == curve.distortion]
        if not all(self._store.is_done(task) for own in curves for task in self._tasks_of(own)):
            return
        more = [wanted for own in curves for wanted in self._next_stages(own).items()]
        for wanted, stage in more:
            for case in (wanted._replace(curve=own) for own in curves):
                if stage > self._stages[case]:
                    self.planned_cost += self.cost(case, stage) - self.cost(case, self._stages[case])
                    self._stages[case] = stage
        if not more:
            self._settled.update(curves)

    def _next_stages(self, curve: Curve) -> dict[Case, int]:
        sides = self._verdicts.sides(curve)
        if not (sides and sides.baseline.evidence):
            return {}
        stages = {one.case: one.stage for one in self._verdicts.measurements(curve)}
        return next_stages(self._verdicts.rules(curve), sides, stages)

    def _has_requirement(self, case: Case) -> bool:
        """A sample cannot rule out that the other images miss it, so such a level runs on all."""
        metrics = self._config.metrics(case.curve)
        return any(rule.covers(case) and rule.measured in metrics for rule in self._config.gate.require)
