"""How often the gate is right about real retrains, with its own code and default settings.

Run: python benchmarks/verdicts/rates.py [--set fresh] [PART...]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import permutations

import damages
import numpy as np
from recordings import SETS
from releases import CLEAN, Damage, Model, Release, matrix, rules, samples, verdict

from facegate.evaluation.gate.evidence import Sides
from facegate.evaluation.gate.outcome import anchor_move

FAILING = ("regressed", "inconclusive")
IMAGES = 160
RECORDINGS = 20


class Rates:
    def __init__(self, set_name: str) -> None:
        self.set_name, self.rng = set_name, np.random.default_rng(0)
        self.seeds = [Model(set_name, name) for name in SETS[set_name].seeds]
        self.pairs = list(permutations(self.seeds, 2))

    def equal(self) -> None:
        for count in 30, 40, IMAGES, len(samples(self.set_name)):
            pairs = self.pairs * (3 if count < IMAGES else 1)
            releases = (Release(old, new, self._images(count)) for old, new in pairs)
            _tell(f"Equal retrains, {count} images", releases, quick=count >= 40)

    def worse(self) -> None:
        names = [name for name in matrix(self.set_name) if name != "clean"]
        losses: dict[str, Callable[[int, list[int]], Damage]] = {
            "loses 10% of its faces": lambda run, images: damages.losing(self._faces(0.1)),
            "loses 20% under one distortion": lambda run, images: damages.losing(
                self._faces(0.2), names[run % len(names)]
            ),
            "is blind on 10% of the images": lambda run, images: damages.blind(set(images[: IMAGES // 10])),
            "doubles its false boxes": lambda run, images: damages.doubled_false_boxes,
        }
        for words, damage in losses.items():
            _tell(f"A retrain that {words}", self._damaged(self.pairs, damage), quick=True)
        recipe = Model(self.set_name, "no-colour-changes")
        _tell(
            "No changes of colour", (Release(old, recipe, self._images()) for old in self.seeds), quick=True
        )

    def unlabelled(self) -> None:
        pairs = self.pairs[::2]
        _tell("Equal retrains, no labels", (Release(*pair, self._images(), labelled=False) for pair in pairs))
        for words, damage in {
            "A quarter swapped for junk": damages.swapped_for_junk(self._faces(0.25)),
            "Shifted by a third": damages.shifted_by_a_third,
            "Each box twice": damages.each_box_twice,
        }.items():
            old, other = self.seeds[:2]
            releases = (
                Release(old, new.damaged(damage), self._images(), labelled=False) for new in (old, other)
            )
            _tell(f"{words}, no labels", releases)

    def not_retrained(self) -> None:
        rates, yunet = Rates("test-640"), Model("test-640", "yunet")
        names = [name for name in matrix("test-640") if name != "clean"]
        losses: dict[str, Callable[[int, list[int]], Damage]] = {
            "is blind on 4% of the images": lambda run, images: damages.blind(set(images[: IMAGES // 25])),
            "loses 3% of its faces": lambda run, images: damages.losing(rates._faces(0.03)),
            "loses 5% under one distortion": lambda run, images: damages.losing(
                rates._faces(0.05), names[run % len(names)]
            ),
            "doubles its false boxes": lambda run, images: damages.doubled_false_boxes,
        }
        for words, damage in losses.items():
            _tell(
                f"YuNet that {words}", rates._damaged([(yunet, yunet)] * 2 * len(names), damage), quick=True
            )

        _tell("YuNet that trades a quarter of its largest faces for others", rates._traded(yunet), quick=True)

    def upgrades(self) -> None:
        draws = [range(len(samples("test"))), *(self._images() for _ in range(5))]
        for old, new in (
            ("yunet", "yunet-n-2023"),
            ("yunet-n-2023", "yunet"),
            ("yunet-n-2022", "yunet-n-2023"),
        ):
            _tell(
                f"{old} to {new}",
                (Release(Model("test", old), Model("test", new), images) for images in draws),
            )

    def drift(self) -> None:
        order = [self.seeds[step % len(self.seeds)] for step in range(RECORDINGS + 1)]
        self._record("equal retrains", order)
        for step in range(1, len(order)):
            order[step] = order[step].damaged(damages.losing(self._faces(0.02 * step, seed=1)))
        self._record("retrains that each lose another 2% of the faces", order)

    def more_drift(self) -> None:
        """One draw of images and one order of five seeds say little, since the same pairs come again."""
        self.rng = np.random.default_rng(1)
        for _ in range(4):
            seeds = [self.seeds[place] for place in self.rng.permutation(len(self.seeds))]
            self._record("equal retrains", [seeds[step % len(seeds)] for step in range(RECORDINGS + 1)])

    def _record(self, words: str, models: list[Model]) -> None:
        images, last, anchor, refused = self._images(), models[0], models[0], []
        for step, model in enumerate(models[1:], 1):
            release = Release(last, model, images)
            sides = release.sides(release.side)
            if anchor is not last:
                sides = Sides(release.side, Release(anchor, model, images).side)
            if verdict(rules(self.set_name), sides) in FAILING:
                refused.append(step)
                continue
            last = model
            if anchor_move(rules(self.set_name), sides, accepted=False) != "stays":
                anchor = model
        print(f"{RECORDINGS} recordings of {words}: refused {refused}", flush=True)

    def _damaged(
        self, pairs: list[tuple[Model, Model]], damage: Callable[[int, list[int]], Damage]
    ) -> Iterator[Release]:
        for run, (old, new) in enumerate(pairs):
            images = self._images()
            yield Release(old, new.damaged(damage(run, images)), images)

    def _traded(self, model: Model) -> Iterator[Release]:
        """The baseline lacks as many of the smaller faces as the candidate does of those from 32 px on."""
        large = [np.diff(sample.faces[:, 1::2])[:, 0] >= 32 for sample in samples(self.set_name)]
        found = np.concatenate([model.score(CLEAN, image).found for image in range(len(large))])
        ratio = found[np.concatenate(large)].sum() / found[~np.concatenate(large)].sum()
        for _ in range(18):
            gained = [faces & ~own for faces, own in zip(self._faces(0.25 * ratio), large, strict=True)]
            lost = [faces & own for faces, own in zip(self._faces(0.25), large, strict=True)]
            old, new = (model.damaged(damages.losing(faces)) for faces in (gained, lost))
            yield Release(old, new, self._images())

    def _images(self, count: int = IMAGES) -> list[int]:
        return self.rng.permutation(len(samples(self.set_name)))[:count].tolist()

    def _faces(self, share: float, seed: int | None = None) -> list[np.ndarray]:
        rng = self.rng if seed is None else np.random.default_rng(seed)
        return [numbers < share for numbers in damages.draw_faces(self.set_name, rng)]


def _tell(words: str, releases: Iterable[Release], *, quick: bool = False) -> None:
    verdicts, quick_failures, shares = Counter(), 0, []
    for release in releases:
        verdicts[release.verdict()] += 1
        if quick:
            found, share = release.quick_verdict()
            quick_failures += found in FAILING
            shares.append(share)
    failures = sum(verdicts[name] for name in FAILING)
    line = f"{words}: {failures} of {verdicts.total()} fail {dict(verdicts)}"
    if quick:
        line += f"; quick: {quick_failures} fail, with {np.mean(shares):.0%} of the inferences"
    print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--set", default="test", choices=["test", "second", "fresh", "tuning"])
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    for part in arguments.parts or ["equal", "worse", "unlabelled", "not_retrained", "upgrades", "drift"]:
        getattr(Rates(arguments.set), part)()
