"""The tutorial's commands, in its order, on YuNet-n's retrain. Each ends as the page says."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import cv2

from facegate.evaluation.datasets import DatasetConfig, load_dataset

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
ONLY_NOISE = '[distortions]\nuniform_noise = "default"\n'
"""As for the page's output."""
PROGRAMS = Path(sys.executable).parent


def lay_out(folder, assets):
    shutil.copy(assets / "releases/yunet_n_dynamic_2022-12.onnx", folder / "old.onnx")
    shutil.copy(assets / "releases/yunet_n_dynamic_2023-01.onnx", folder / "new.onnx")
    (folder / "photos").mkdir()
    rows = ["image,x1,y1,x2,y2"]
    for number, sample in enumerate(
        load_dataset(DatasetConfig(name="wider-val", sample=120, max_side=400)).samples
    ):
        cv2.imwrite(str(folder / f"photos/{number:03}.png"), sample.load()[..., ::-1])
        rows += [f"{number:03}.png,{','.join(map(str, face))}" for face in sample.faces.tolist()]
    (folder / "faces.csv").write_text("\n".join(rows))
    (folder / "noise.toml").write_text(
        f'[dataset]\nimages = "photos"\n[detectors.yunet]\nkind = "yunet"\n{ONLY_NOISE}'
    )


def test_from_a_first_comparison_to_an_accepted_regression(pytester, assets, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    lay_out(pytester.path, assets)
    lines = [line for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) for line in block.splitlines()]
    assert len(lines) > 8
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        if arguments[0] == "compare":
            arguments.append("--config=noise.toml")
        result = pytester.run(shutil.which(program, path=PROGRAMS) or program, *arguments)
        assert result.ret == int("# exits with 1" in line), line
        if arguments[0] == "init":
            with (pytester.path / "facegate.toml").open("a") as config:
                config.write(ONLY_NOISE)
        if result.ret:
            result.stdout.fnmatch_lines(["*uniform_noise*regressed*"])
    assert "Better on" in (pytester.path / "baselines/candidate/recording.md").read_text(encoding="utf-8")
