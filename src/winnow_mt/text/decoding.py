"""The one place where users' files become text."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from winnow_mt.errors import WinnowError

MAX_BYTES = 256 * 2**20
ENCODING_ADVICE = "save it as UTF-8, or name its encoding with --encoding (in a config: encoding)"


def normalise(text: str) -> str:
    """NFC and LF. NFKC would change the meaning of full-width Chinese and Japanese text."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def tidy(text: str) -> str:
    """Make a translation one paragraph: no blank lines, which would divide it, or outer space."""
    return "\n".join(filter(None, map(str.rstrip, text.split("\n")))).strip()


def require_regular_file(path: Path) -> None:
    if not path.is_file():
        raise WinnowError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")


def require_file(path: Path) -> None:
    """A file that can be read whole."""
    require_regular_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise WinnowError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB; divide it")


def decode(path: Path, encoding: str = "utf-8", advice: str = ENCODING_ADVICE) -> str:
    require_file(path)
    try:
        text = path.read_bytes().decode(encoding)
    except LookupError:
        raise WinnowError(f"unknown encoding '{encoding}'") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WinnowError(f"{path}:{line}: not {encoding} text: {advice}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise WinnowError(f"{path}:{line}: holds a NUL, as UTF-16 and binary files do: {advice}")
    if text.count("\r") > 1 and "\n" not in text:
        raise WinnowError(f"{path}: its lines end in CR alone: save it with LF or CRLF")
    return text.removeprefix("\ufeff")


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return normalise(decode(path, encoding))


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """Only LF and CRLF end a line; `str.splitlines` would also break at U+2028 and others."""
    lines = read_text(path, encoding).split("\n")
    return lines if lines[-1] else lines[:-1]


def read_json_lines(
    path: Path, encoding: str, keys: Sequence[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record, with its line. It must have a text for each of `keys`."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise WinnowError(f"{path}:{number}: not JSON: {error.msg}") from None
        for key in keys:
            if not isinstance(record, dict) or not isinstance(record.get(key), str):
                raise WinnowError(f"{path}:{number}: needs '{key}', as a string")
            try:
                record[key].encode()
            except UnicodeEncodeError:
                raise WinnowError(f"{path}:{number}: '{key}' has half a surrogate pair") from None
        yield number, record
