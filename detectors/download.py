"""One file over HTTP, through refusals and dropped connections."""

from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

_TIMEOUTS = (5, 60)  # seconds to connect, and to wait for more bytes
_CHUNK_BYTES = 1 << 20

# The pauses are 0, 2, 4… seconds, or what the server asks for. Offline, the error should come soon.
_RETRY = Retry(
    total=6,
    connect=2,
    other=0,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    retry_after_max=300,
)
_MOST_FRUITLESS_ATTEMPTS = 3


def download(url: str, path: Path, label: str) -> None:
    """Complete `path`, which may hold the file's start. It raises kinds of OSError; the bytes are unchecked.

    urllib3 repeats a request until an answer begins. An answer that breaks off is resumed here.
    """
    path.touch()
    longest, fruitless = path.stat().st_size, 0
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        while True:
            try:
                _fetch_rest(session, url, path, label)
                return
            except HTTPError as error:  # from the body alone: requests wraps the others in its own kinds
                if path.stat().st_size > longest:
                    longest, fruitless = path.stat().st_size, 0
                else:
                    fruitless += 1
                if fruitless == _MOST_FRUITLESS_ATTEMPTS:
                    raise ConnectionError(f"the connection keeps breaking off: {error}") from error


def _fetch_rest(session: requests.Session, url: str, path: Path, label: str) -> None:
    start = path.stat().st_size
    headers = {"Accept-Encoding": "identity"}  # a range counts the bytes as they are sent
    if start > 0:
        headers["Range"] = f"bytes={start}-"
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUTS) as response:
        if start > 0 and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            start = 0
        remaining = response.raw.length_remaining
        total = None if remaining is None else start + remaining
        with (
            path.open("ab") as file,
            tqdm(desc=label, initial=start, total=total, unit="B", unit_scale=True) as progress,
        ):
            file.truncate(start)
            # Unlike `read`, `read1` hands over what has arrived before it reports a break.
            while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
                progress.update(file.write(chunk))
