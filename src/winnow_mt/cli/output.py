"""The files that commands write."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from winnow_mt.errors import WinnowError
from winnow_mt.files import write_text


def check_output(output: Path | None, inputs: Iterable[Path | str]) -> None:
    """Refuse now what would fail, or do harm, after the work is done."""
    if output is None:
        return
    if output.is_dir():
        raise WinnowError(f"{output} is a folder; name a file to write")
    if output.exists() and any(os.path.exists(p) and output.samefile(p) for p in inputs):
        raise WinnowError(f"{output} is also an input; name another file to write")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(output if output.exists() else folder, os.W_OK)):
        raise WinnowError(f"cannot write {output}")


def write_output(output: Path | None, text: str) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    elif output.is_file() or not output.exists():
        write_text(output.resolve(), text)
    else:  # a device or a pipe, which must not be replaced
        output.write_bytes(text.encode())
