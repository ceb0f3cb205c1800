"""How this copy of facegate was installed, so that another machine can get the same."""

import json
from importlib import metadata
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from packaging.requirements import Requirement

_DEVELOPMENT_EXTRAS = {"dev", "test"}


class Address(NamedTuple):
    url: str
    """As pip takes it after `facegate @`, with no credentials."""
    needs_credentials: bool


def installed_address() -> Address | None:
    """From the installer's direct_url.json. None if it names nothing that another machine could fetch."""
    try:
        origin = json.loads(metadata.distribution("facegate").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError, json.JSONDecodeError:
        return None
    parts = urlsplit(origin.get("url", ""))
    if parts.scheme in ("", "file"):
        return None

    user, _, host = parts.netloc.rpartition("@")
    if parts.scheme == "ssh" and parts.username:  # an account such as `git`, and no secret
        host = f"{parts.username}@{host}"
    url = f"{parts.scheme}://{host}{parts.path}"  # without the query, where signed addresses keep their token
    fragment = []
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    elif sha256 := origin.get("archive_info", {}).get("hashes", {}).get("sha256"):
        fragment.append(f"sha256={sha256}")
    if "subdirectory" in origin:
        fragment.append(f"subdirectory={origin['subdirectory']}")
    if fragment:
        url += "#" + "&".join(fragment)
    needs_credentials = bool(user or parts.query) or parts.scheme == "ssh"
    return Address(quote(url, safe="%/:@+#&=[]!"), needs_credentials)


def installed_extras() -> set[str]:
    """Installers do not record extras, so these are the ones whose packages are all here."""
    try:
        distribution = metadata.distribution("facegate")
    except metadata.PackageNotFoundError:
        return set()
    requirements = [Requirement(line) for line in distribution.requires or []]
    extras = set(distribution.metadata.get_all("Provides-Extra") or []) - _DEVELOPMENT_EXTRAS
    return {extra for extra in extras if _has_extra(extra, requirements)}


def _has_extra(extra: str, requirements: list[Requirement]) -> bool:
    names = [one.name for one in requirements if one.marker and one.marker.evaluate({"extra": extra})]
    try:
        for name in names:
            metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return False
    return len(names) > 0
