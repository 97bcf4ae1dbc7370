"""Telling a sound download from what a server sent in its place, or sent only in part."""

import re
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path

# Says what is wrong with a file, as "is empty", or returns None.
FaultFinder = Callable[[Path], str | None]

ARCHIVES = (".zip", ".xlsx", ".tar", ".tar.gz", ".tgz")
COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
HEAD_BYTES = 2**16
WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def is_web_page(path: Path) -> bool:
    """Whether a file is HTML, with which hosts answer for a file that moved or needs a login."""
    return bool(WEB_PAGE.match(_head(path)))


def find_fault(path: Path) -> str | None:
    """What keeps a file from being what its name says. An archive is read to its end."""
    head = _head(path)
    if not head:
        return "is empty"
    if is_web_page(path):
        return "is a web page"
    if path.suffix == ".tsv" and b"\t" not in head:
        return "is not a table"
    try:
        if path.name.endswith(ARCHIVES):
            _read_archive(path)
        elif path.name.endswith(COMPRESSED):
            from xopen import xopen

            with xopen(path, "rb", threads=0) as stream:
                _read_to_end(stream.read)
    except Exception as error:  # each decompressor has exceptions of its own
        return f"is truncated or damaged ({error})"
    return None


def find_fasttext_fault(path: Path) -> str | None:
    """What keeps a file from being a fastText model."""
    if is_web_page(path):
        return "is a web page"
    if not _head(path).startswith(FASTTEXT_MAGIC):
        return "is not a fastText model"
    return None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _read_archive(path: Path) -> None:
    """The content decides between zip and tar, as it does for mtdata."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise zipfile.BadZipFile(f"wrong checksum of {member}")
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            tar.getmembers()
            _read_to_end(tar.fileobj.read)  # gzip's checksum follows the last member
    else:
        raise tarfile.ReadError("neither a zip nor a tar archive")


def _read_to_end(read: Callable[[int], bytes]) -> None:
    while read(2**20):
        pass
