"""Transfers from a loopback server that breaks off, fails, or sends something else."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest

from loopback import answering, serving
from winnow_mt.core.files import digest
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.transfer import ATTEMPTS, CHUNK_BYTES, DownloadError, transfer
from winnow_mt.steps.download_file import download_file

CONTENT = random.Random(0).randbytes(10 * CHUNK_BYTES)
PAGE = b'\n<!-- parked -->\n<!DOCTYPE html>\n<html lang="en"><body>For sale</body></html>'


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("tenacity.wait_exponential.__call__", lambda *_: 0)


class Host:
    """Serves `content` by ranges, and breaks off after sending `limit` bytes."""

    def __init__(self, limit, ignores_ranges=False):
        self.content, self.limit, self.ignores_ranges = CONTENT, limit, ignores_ranges
        self.starts = []

    def __call__(self, path, request, body):
        headers, start = {"Accept_Ranges": "bytes", "ETag": digest(self.content.hex())}, 0
        if request["Range"] and not self.ignores_ranges:
            start = int(request["Range"].removeprefix("bytes=").removesuffix("-"))
            self.starts.append(start)
            headers["Content_Range"] = f"bytes {start}-{len(self.content) - 1}/{len(self.content)}"
        headers["Content_Length"] = len(self.content) - start
        return 206 if start else 200, headers, self.content[start : start + self.limit]


def test_a_broken_transfer_is_resumed(tmp_path):
    with answering(host := Host(limit=4 * CHUNK_BYTES)) as url:
        transfer(url, tmp_path / "file")
    assert host.starts == [4 * CHUNK_BYTES, 8 * CHUNK_BYTES]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize("change", ["nothing", "the file", "no ranges"])
def test_the_next_call_resumes_only_if_that_is_right(tmp_path, change):
    with answering(host := Host(limit=CHUNK_BYTES)) as url:
        with pytest.raises(DownloadError, match="failed"):
            transfer(url, tmp_path / "file")
        assert not (tmp_path / "file").exists()

        host.limit, host.starts, host.ignores_ranges = len(CONTENT), [], change == "no ranges"
        if change == "the file":
            host.content = CONTENT[::-1]
        transfer(url, tmp_path / "file")
    assert host.starts == ([ATTEMPTS * CHUNK_BYTES] if change == "nothing" else [])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [host.content]


def test_a_busy_server_is_asked_again(tmp_path):
    statuses = iter([503, 503, 429, 429])
    with answering(lambda *_: (next(statuses, 200), {}, b"text")) as url:
        transfer(url, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"text"


def test_a_refusal_is_final(tmp_path):
    statuses = iter([403, 403])  # to HEAD and to GET
    with (
        answering(lambda *_: (next(statuses, 200), {}, b"text")) as url,
        pytest.raises(DownloadError, match="answered 403 Forbidden"),
    ):
        transfer(url, tmp_path / "file")


def test_a_limit_stops_the_transfer(tmp_path):
    with serving(200, CONTENT) as url, pytest.raises(DownloadError, match="larger than the limit"):
        transfer(url, tmp_path / "file", max_bytes=CHUNK_BYTES)


def packed(name):
    content = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("member", CONTENT)
    elif name.endswith(".tgz"):
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            member = tarfile.TarInfo("member")
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    else:
        return gzip.compress(CONTENT)
    return content.getvalue()


@pytest.mark.parametrize("name", ["set.zip", "set.tgz", "set.tsv.gz"])
def test_only_a_sound_archive_is_kept(tmp_path, name):
    sound = packed(name)
    faults = {
        PAGE: "is a web page",
        b"": "is empty",
        b"Not found": "truncated or damaged",
        sound[:-100]: "truncated or damaged",
        sound[:5000] + bytes(8) + sound[5008:]: "truncated or damaged",
    }
    for body, fault in faults.items():
        with serving(200, body) as url, pytest.raises(DownloadError, match=fault):
            transfer(url, tmp_path / name)
        assert not list(tmp_path.iterdir())
    with serving(200, sound) as url:
        transfer(url, tmp_path / name)
    assert (tmp_path / name).read_bytes() == sound


def test_a_bad_language_model_is_refused_and_a_cached_one_replaced(tmp_path, lid):
    body = b"Access denied"
    with answering(lambda *_: (200, {}, body)) as url:
        cached = tmp_path / "downloads" / digest(url)
        with pytest.raises(WinnowError, match=r"is not a fastText model.*lid_model"):
            download_file(url, tmp_path, tmp_path / "path.txt")
        assert not cached.exists()

        cached.write_bytes(PAGE)
        body = lid.read_bytes()
        download_file(url, tmp_path, tmp_path / "path.txt")
    download_file(url, tmp_path, tmp_path / "path.txt")  # without a server
    assert cached.read_bytes() == body
