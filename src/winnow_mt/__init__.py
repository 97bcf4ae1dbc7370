"""Better machine translation by generating many candidates and keeping the best."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# The folder of the Snakefile, config/ and envs/: inside the package in a wheel, else the checkout.
WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
