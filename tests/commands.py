"""Running programs as users do."""

import io
import os
import signal
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from checkout import WINNOW
from winnow_mt.cli import main

OWN_PROCESS = ("run", "step", "doctor", "gpu-check")


def call(*command, folder=None, succeeds=True, **variables):
    environment = os.environ | variables
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


def winnow(*arguments, succeeds=True, **options):
    """The `winnow` command. It runs in this process where it can, which spares the imports."""
    if options or arguments[0] in OWN_PROCESS:
        return call(*WINNOW, *arguments, succeeds=succeeds, **options)
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    status = 0
    with (
        patch("sys.argv", ["winnow", *map(str, arguments)]),
        patch("winnow_mt.cli.gc"),
        patch.object(signal, "signal"),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    if isinstance(status, str):
        print(status, file=stderr)
    assert (not status) == succeeds, stderr.getvalue()
    output = stdout.buffer.getvalue().decode()
    return subprocess.CompletedProcess(arguments, status, output, stderr.getvalue())
