"""Running programs as users do."""

import os
import subprocess

from checkout import WINNOW


def call(*command, folder=None, succeeds=True, **variables):
    environment = os.environ | variables
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


def winnow(*arguments, **options):
    return call(*WINNOW, *arguments, **options)
