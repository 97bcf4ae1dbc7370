from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from winnow_mt.errors import WinnowError
from winnow_mt.files import atomic
from winnow_mt.formats.lines import MAX_BYTES


def download(url: str, output: Path) -> None:
    """Download a test set."""
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read(MAX_BYTES + 1)
            is_incomplete = response.length  # the bytes still due
    except (OSError, HTTPException) as error:
        raise WinnowError(f"cannot download {url}: {error}. Give a local path instead") from error
    if len(content) > MAX_BYTES:
        raise WinnowError(f"{url} is larger than the limit of {MAX_BYTES >> 20} MiB")
    if is_incomplete:
        raise WinnowError(f"the download of {url} broke off")
    with atomic(output) as partial:
        partial.write_bytes(content)
