"""Weights and data that are not in the package: found on disk, or downloaded once and checked."""

import hashlib
import os
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .base import DetectorError

RESEARCH_ONLY = "for non-commercial research only"


@dataclass(frozen=True)
class Asset:
    """A file or folder, and where it comes from."""

    path: str
    """Its place under FACEGATE_ASSETS or the cache, such as `wider/WIDER_val`."""
    url: str
    sha256: str
    """Of what `url` serves: the archive, if it is one."""
    member: str | None = None
    """If `url` is a zip archive, the file or folder in it that is the asset."""
    terms: str = ""
    """Limits on its use, shown before a download."""


def cache_folder() -> Path:
    return Path(os.environ.get("FACEGATE_CACHE") or platformdirs.user_cache_dir("facegate")).expanduser()


def given(path: str) -> Path | None:
    """What FACEGATE_ASSETS holds at `path`. The user chose it, so it is taken as it is."""
    folder = os.environ.get("FACEGATE_ASSETS")
    if folder and (found := Path(folder).expanduser() / path).exists():
        return found
    return None


def find(asset: Asset) -> Path | None:
    """The asset in FACEGATE_ASSETS, or else in the cache. Downloads nothing."""
    if found := given(asset.path):
        return found
    cached = _cached(asset)
    if asset.member is not None:
        return cached if cached.exists() else None
    return cached if cached.is_file() and _sha256(cached) == asset.sha256 else None


def fetch(asset: Asset) -> Path:
    """The asset on disk, downloaded if need be. Of several processes, one downloads and the rest wait."""
    if found := find(asset):
        return found
    from filelock import FileLock

    target = _cached(asset)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if find(asset) is None:
                _install(asset, _download(asset), target)
    except (OSError, ValueError, zipfile.BadZipFile) as error:  # requests raises kinds of OSError
        source = asset.url if asset.member is None else f"{asset.member} from the archive {asset.url}"
        raise DetectorError(
            f"{asset.path} is not on this machine, and downloading it failed.\n"
            f"Get {source} (sha256 {asset.sha256})\n"
            f"and put it at {os.environ.get('FACEGATE_ASSETS') or '$FACEGATE_ASSETS'}/{asset.path} "
            f"or {target}\n{_terms(asset)}Cause: {error}"
        ) from error
    return target


def _cached(asset: Asset) -> Path:
    return cache_folder() / "assets" / asset.path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _terms(asset: Asset) -> str:
    if not asset.terms:
        return ""
    return f"Terms of {asset.path}: {asset.terms}\n"


def _download(asset: Asset) -> Path:
    """What the address serves, checked. An unfinished file stays in `downloads/`, for the next run."""
    from .download import download

    print(_terms(asset), end="", file=sys.stderr)
    path = cache_folder() / "downloads" / f"{asset.path}.{asset.sha256[:16]}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        download(asset.url, path, asset.path)
        if _sha256(path) == asset.sha256:
            return path
        path.unlink()  # what the earlier run left may have been damaged
    download(asset.url, path, asset.path)
    served = _sha256(path)
    if served != asset.sha256:
        path.unlink()
        raise ValueError(f"the file that was served has the sha256 {served}")
    return path


def _install(asset: Asset, downloaded: Path, target: Path) -> None:
    """Unpack in a folder beside the target and rename at the end, so that a kill leaves no half asset."""
    if asset.member is None:
        shutil.move(downloaded, target)
        return
    staging = target.with_name(f"{target.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with zipfile.ZipFile(downloaded) as archive:
            wanted = [name for name in archive.namelist() if f"{name}/".startswith(f"{asset.member}/")]
            if not wanted:
                raise ValueError(f"the archive holds no {asset.member}")
            archive.extractall(staging, wanted)
        (staging / asset.member).replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    downloaded.unlink()
