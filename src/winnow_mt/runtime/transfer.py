"""Bringing the file at a URL to disk, through broken connections, and only if it is sound."""

import os
import ssl
from glob import escape
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import Request, urlopen

from winnow_mt.core.files import digest
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.integrity import FaultFinder, find_fault
from winnow_mt.runtime.progress import notify
from winnow_mt.text.decoding import MAX_BYTES

ATTEMPTS = 6  # with pauses of 1, 2, 4, 8 and 16 seconds
TIMEOUTS = (15, 60)  # seconds, to connect and to receive anything
CHUNK_BYTES = 2**16  # a break loses the chunk that it falls in
HEADERS = {"User-Agent": "winnow-mt", "Accept-Encoding": "identity"}  # ranges count plain bytes


class DownloadError(WinnowError):
    pass


class NotFoundError(DownloadError):
    pass


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def require_reachable(url: str) -> None:
    try:
        urlopen(Request(url, method="HEAD"), timeout=20).close()
    except (OSError, HTTPException) as error:
        raise WinnowError(f"cannot reach {url}: {error}") from error


def get(url: str, suffix: str = "") -> bytes:
    """The content of a file that can be read whole. `suffix` says what kind it must be."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"download{suffix}"
        transfer(url, path, max_bytes=MAX_BYTES)
        return path.read_bytes()


def transfer(
    url: str, path: Path, check: FaultFinder = find_fault, max_bytes: int | None = None
) -> None:
    """Download `url`, which becomes `path` once `check` finds no fault in it.

    What arrived before a failure stays beside `path` for the next call to resume from, so
    callers that share a folder must hold a lock.
    """
    from requests import HTTPError
    from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

    retrying = Retrying(
        retry=retry_if_exception(_is_transient),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(),
        before_sleep=lambda _: notify(f"Trying {url} again"),
        reraise=True,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial = retrying(_attempt, url, path, max_bytes)
    except OSError as error:  # as are the exceptions of requests
        if isinstance(error, HTTPError) and error.response is not None:
            kind = NotFoundError if error.response.status_code == 404 else DownloadError
            status = f"{error.response.status_code} {error.response.reason}"
            raise kind(f"{url} answered {status}") from error
        raise DownloadError(f"the transfer of {url} failed: {error}") from error

    fault = check(partial)
    if not fault:
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # or a crash could leave an empty file under the final name
        partial.replace(path)
    for leftover in path.parent.glob(f".partial-*-{escape(path.name)}"):
        leftover.unlink()
    if fault:
        raise DownloadError(f"the file from {url} {fault}")


def _attempt(url: str, path: Path, max_bytes: int | None) -> Path:
    """Download what the partial file still lacks, and return that file."""
    import multiurl
    from multiurl.base import NoBar

    options: dict[str, Any] = {
        "http_headers": HEADERS,
        "timeout": TIMEOUTS,
        "verify": _certificates(),
        "chunk_size": CHUNK_BYTES,
        "progress_bar": NoBar,
        "maximum_retries": 1,  # its own retries do not cover a break in the body
    }
    headers = multiurl.Downloader(url, **options).cache_data() or {}  # the answer to HEAD
    if "content-length" not in headers or "content-encoding" in headers:
        headers = {}  # which rules out resuming, since nothing would show a wrong result

    # multiurl would append to the start of a file that has since changed on the server.
    version = digest(url, [headers.get(key) for key in ("etag", "last-modified", "content-length")])
    partial = path.with_name(f".partial-{version}-{path.name}")

    def require_small() -> None:
        if max_bytes and partial.stat().st_size > max_bytes:
            raise DownloadError(f"{url} is larger than the limit of {max_bytes >> 20} MiB")

    options["observer"] = require_small
    try:
        multiurl.download(url, str(partial), fake_headers=headers, resume_transfers=True, **options)
    except AssertionError:  # the sizes disagree, as when a server ignores the range: start over
        multiurl.download(url, str(partial), fake_headers={}, **options)
    require_small()
    return partial


def _is_transient(error: BaseException) -> bool:
    from multiurl.http import RETRIABLE
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError):
        return error.response is not None and error.response.status_code in RETRIABLE
    return isinstance(
        error, exceptions.ConnectionError | exceptions.Timeout | exceptions.ChunkedEncodingError
    )


def _certificates() -> str | bool:
    """The system's certificates, which know a site's proxy, unless requests was given others."""
    if os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        return True
    return ssl.get_default_verify_paths().cafile or True
