"""Trains small face detectors on which to choose the rule's constants.

Run: python benchmarks/verdicts/train.py [NAME...]

Seeds of one recipe are equally good, and differ as real retrains do. Seeds up to 21 are for choosing the
constants. Seeds 22 to 26, and those with points, are for checking them.
Three other recipes are worse.
Each network has about 100,000 parameters, and is written to models/ as an ONNX file in Ultralytics' layout.
No network sees the photographs that it is judged on.
"""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from facegate.evaluation.datasets import DatasetConfig, load_dataset

HERE = Path(__file__).parent
CROP = 128
STRIDE = 8
CELLS = CROP // STRIDE
BATCH = 32
INPUT_SIDE = 320
MIRRORED = [2, 1, 0, 3, 6, 7, 4, 5, 8, 9, 12, 13, 10, 11]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True, eq=False)
class Pool:
    """The photographs to train on."""

    datasets: tuple[DatasetConfig, ...]
    held_out: str
    points: int = 0


_WIDER = Path(os.environ["FACEGATE_ASSETS"], "wider")
_TRAIN, _VAL = (DatasetConfig(name=name, max_side=800) for name in ("wider-train", "wider-val"))
_WITH_POINTS = DatasetConfig(
    labels=_WIDER / "wider_face_split/train_landmarks.txt", images=_WIDER / "WIDER_train/images", max_side=800
)
TUNING = Pool((_TRAIN,), held_out="tuning-photographs.txt")
FRESH = Pool((_TRAIN, _VAL), held_out="fresh-photographs.txt")
POINTS = Pool((_WITH_POINTS,), held_out="tuning-photographs.txt", points=5)


@dataclass(frozen=True)
class Recipe:
    seed: int
    pool: Pool = TUNING
    steps: int = 3000
    changes_colour: bool = True
    share_of_photographs: float = 1


RECIPES = {
    **{f"seed-{seed}": Recipe(seed) for seed in [*range(1, 9), *range(12, 22)]},
    **{f"seed-{seed}": Recipe(seed, FRESH) for seed in range(22, 27)},
    **{f"points-{seed}": Recipe(27 + seed, POINTS) for seed in range(1, 6)},
    "fresh-no-colour-changes": Recipe(27, FRESH, changes_colour=False),
    "no-colour-changes": Recipe(9, changes_colour=False),
    "short-training": Recipe(10, steps=400),
    "few-photographs": Recipe(11, steps=1500, share_of_photographs=0.15),
}


@dataclass(frozen=True)
class Photograph:
    pyramid: list[np.ndarray]
    """The pixels, halved again and again, so that a crop is never shrunk by much."""
    faces: np.ndarray
    """Corners, and then x and y of any points, with NaN for one that is hidden."""


@cache
def photographs(pool: Pool) -> list[Photograph]:
    held_out = set((HERE / pool.held_out).read_text().split())
    found = []
    for sample in (sample for dataset in pool.datasets for sample in load_dataset(dataset).samples):
        if sample.name in held_out or not len(sample.faces):
            continue
        pyramid = [sample.load()]
        for _ in range(5):
            pyramid.append(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        found.append(
            Photograph(pyramid, np.hstack([sample.faces, sample.points.reshape(len(sample.faces), -1)]))
        )
    return found


def crop(photograph: Photograph, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A square about one face, which becomes 10 to 140 px tall, and all the faces in its pixels."""
    face = photograph.faces[rng.integers(len(photograph.faces))]
    scale = min(10 * 14 ** rng.random() / (face[3] - face[1]), 2)
    centre = (face[:2] + face[2:4]) / 2
    if rng.random() < 0.2:
        centre = rng.random(2) * photograph.pyramid[0].shape[1::-1]
    shift = CROP / 2 + rng.uniform(-40, 40, 2) - centre * scale
    halvings = int(np.clip(np.floor(-np.log2(scale)), 0, len(photograph.pyramid) - 1))
    rest = scale * 2**halvings
    matrix = np.column_stack([np.eye(2) * rest, shift + (rest - 1) / 2])
    pixels = cv2.warpAffine(photograph.pyramid[halvings], matrix, (CROP, CROP), borderValue=(114, 114, 114))
    faces = photograph.faces * scale + np.tile(shift, len(face) // 2)
    if rng.random() < 0.5:
        pixels = cv2.flip(pixels, 1)
        faces[:, ::2] = CROP - faces[:, ::2]
        faces = faces[:, MIRRORED[: len(face)]]
    return pixels, faces


def recoloured(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gains = rng.uniform(0.5, 1.4) * rng.uniform(0.88, 1.12, 3)
    mixture = np.eye(3) + rng.uniform(-0.2, 0.7) * (1 / 3 - np.eye(3))
    offset = np.full(3, rng.uniform(-35, 55))
    return cv2.transform(pixels, np.column_stack([mixture * gains[:, None], offset]))


def targets(faces: np.ndarray) -> np.ndarray:
    """Per cell, the box and points of the smallest face whose middle it lies in, or zeros."""
    boxes = np.zeros((CELLS, CELLS, faces.shape[1]), np.float32)
    middles = (np.arange(CELLS) + 0.5) * STRIDE
    sizes, centres = faces[:, 2:4] - faces[:, :2], (faces[:, :2] + faces[:, 2:4]) / 2
    visible = np.flatnonzero(((centres > 0) & (centres < CROP)).all(axis=1) & (sizes[:, 1] >= 5))
    for face in visible[np.argsort(-sizes[visible, 1])]:
        reach = np.clip(sizes[face] / 4, 0.65 * STRIDE, 1.5 * STRIDE)
        columns, rows = np.abs(middles - centres[face, :, None]) <= reach[:, None]
        boxes[np.ix_(rows, columns)] = [*centres[face], *sizes[face], *faces[face, 4:]]
    return boxes.reshape(CELLS**2, -1)


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    def __init__(self, points: int = 0) -> None:
        super().__init__()
        self.points = points
        self.fine = nn.Sequential(
            nn.Conv2d(3, 16, 4, 4),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            block(16, 16),
            block(16, 32, 2),
            block(32, 32),
        )
        self.middle = nn.Sequential(block(32, 48, 2), block(48, 48))
        self.coarse = nn.Sequential(block(48, 48, 2), block(48, 48))
        self.lateral = nn.Conv2d(48, 32, 1)
        self.head = nn.Sequential(block(32, 32), nn.Conv2d(32, 5 + 2 * points, 1))
        nn.init.constant_(self.head[1].bias, 0)
        self.head[1].bias.data[4] = -4

    def forward(self, images: Tensor) -> Tensor:
        """Per cell a centre, a size, the logit of a face and any points, as [images, values, cells]."""
        fine = self.fine(images - 0.5)
        middle = self.middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), scale_factor=2)
        raw = self.head(fine + functional.interpolate(self.lateral(middle), scale_factor=2))
        middles = (torch.arange(int(raw.shape[2]), device=raw.device) + 0.5) * STRIDE
        grid = torch.stack(torch.meshgrid(middles, middles, indexing="xy"))
        parts = [grid + raw[:, :2] * STRIDE, raw[:, 2:4].exp() * 4 * STRIDE, raw[:, 4:5]]
        if self.points:
            parts.append(
                parts[0].repeat(1, self.points, 1, 1) + raw[:, 5:] * parts[1].repeat(1, self.points, 1, 1) / 4
            )
        return torch.cat(parts, dim=1).flatten(2)


class Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        output = self.network(images)
        return torch.cat([output[:, :4], output[:, 4:5].sigmoid(), output[:, 5:]], dim=1)


def loss(output: Tensor, wanted: Tensor) -> Tensor:
    """Focal loss on the scores, and L1 loss on the boxes and points in units of their size."""
    output = output.transpose(1, 2)
    is_face = wanted[..., 2] > 0
    logits, truth = output[..., 4], is_face.float()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    scores = (entropy * (logits.sigmoid() - truth) ** 2).sum()
    boxes, labels = output[is_face], wanted[is_face]
    centres = ((boxes[:, :2] - labels[:, :2]) / labels[:, 2:4]).abs().sum()
    sizes = (boxes[:, 2:4] / labels[:, 2:4]).log().abs().sum()
    known, units = labels[:, 4:].isfinite(), labels[:, 2:4].repeat(1, labels.shape[1] // 2 - 2)
    points = ((boxes[:, 5:] - labels[:, 4:].nan_to_num()) / units).abs()[known].sum() / 2
    return (scores + centres + sizes + points) / max(len(labels), 1)


def train(recipe: Recipe) -> Network:
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    pool = photographs(recipe.pool)[:: round(1 / recipe.share_of_photographs)]
    network = Network(recipe.pool.points).to(DEVICE, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=recipe.steps, pct_start=0.1)
    for _ in range(recipe.steps):
        images, wanted = [], []
        for index in rng.integers(len(pool), size=BATCH):
            pixels, faces = crop(pool[index], rng)
            images.append(recoloured(pixels, rng) if recipe.changes_colour else pixels)
            wanted.append(targets(faces))
        batch = torch.from_numpy(np.stack(images)).to(DEVICE).permute(0, 3, 1, 2) / 255
        optimiser.zero_grad()
        loss(network(batch), torch.from_numpy(np.stack(wanted)).to(DEVICE)).backward()
        optimiser.step()
        schedule.step()
    return network.cpu()


def export(network: Network, path: Path) -> None:
    blank = torch.zeros(1, 3, INPUT_SIDE, INPUT_SIDE)
    torch.onnx.export(Exported(network).eval(), (blank,), path, input_names=["images"], dynamo=False)
    model = onnx.load(path)
    metadata = {"names": "{0: 'face'}", "imgsz": str([INPUT_SIDE, INPUT_SIDE])}
    onnx.helper.set_model_props(model, metadata | {"kpt_shape": str([network.points, 2])})
    onnx.save(model, path)


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    (HERE / "models").mkdir(exist_ok=True)
    for name in names:
        path = HERE / "models" / f"{name}.onnx"
        if not path.exists():
            export(train(RECIPES[name]), path)
            print(f"Trained {name}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(RECIPES))
