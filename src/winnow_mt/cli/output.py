"""The files that commands write."""

import sys
from pathlib import Path

from winnow_mt.core.files import write_text


def write_output(output: Path | None, text: str) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    elif output.is_file() or not output.exists():
        write_text(output.resolve(), text)
    else:  # a device or a pipe, which must not be replaced
        output.write_bytes(text.encode())
