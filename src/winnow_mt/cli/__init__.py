"""The `winnow` command. It imports little until a subcommand runs, so that it starts at once."""

import gc
import sys

from winnow_mt.errors import WinnowError


def main() -> None:
    # Imports and steps make millions of objects and few cycles, so collecting often is wasted.
    gc.set_threshold(100_000)
    try:
        if sys.argv[1:2] == ["step"]:  # every job starts so, and has no use for typer
            from winnow_mt.cli.steps import run_step

            run_step(sys.argv[2:])
        else:
            from winnow_mt.cli.app import app

            app(prog_name="winnow")
    except (WinnowError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # or the interpreter would collect once more as it exits
