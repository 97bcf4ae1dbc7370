"""`winnow store`: listing and pruning stored samples and scores."""

import time
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from winnow_mt.core import paths
from winnow_mt.errors import WinnowError

DAY = 86_400
Cache = Annotated[
    Path | None, Option(help="[default: resources/ if it has a store, else the commands' cache]")
]
store = Typer(no_args_is_help=True, help="List or prune stored samples and scores.")


def _root(cache: Path | None) -> Path:
    from winnow_mt.core.files import default_cache

    folder = cache or (Path(paths.RESOURCES) if Path(paths.STORE).is_dir() else default_cache())
    if cache and not (folder / "store").is_dir():
        raise WinnowError(f"{folder} has no store")
    return folder / "store"


@store.command("list")
def list_shelves(cache: Cache = None) -> None:
    """One line for each model and its settings."""
    from winnow_mt.report.tables import plain_table
    from winnow_mt.runtime.store import shelves

    rows = [
        [
            shelf.name,
            shelf.kind,
            shelf.description,
            f"{shelf.entries:,}",
            f"{shelf.size / 1e6:.1f}",
            f"{datetime.fromtimestamp(shelf.used):%Y-%m-%d %H:%M}",
        ]
        for shelf in shelves(_root(cache))
    ]
    header = ["Id", "Kind", "Model", "Entries", "MB", "Last used"]
    print(_root(cache))
    print(plain_table([header, *rows], labels=3) if rows else "Nothing is stored")


@store.command()
def prune(
    ids: Annotated[list[str] | None, Argument(help="As `winnow store list` shows them.")] = None,
    unused_for: Annotated[
        float | None, Option(metavar="DAYS", min=0, help="All that no job has used for this long.")
    ] = None,
    cache: Cache = None,
) -> None:
    """Delete stored work. Finished results stay; running jobs compute anew what they miss."""
    from winnow_mt.runtime.store import shelves

    if not ids and unused_for is None:
        raise WinnowError("name what to delete, or give --unused-for")
    found = shelves(_root(cache))
    if unknown := set(ids or ()) - {shelf.name for shelf in found}:
        raise WinnowError(f"{_root(cache)} has no {min(unknown)}")
    chosen = [
        shelf
        for shelf in found
        if (not ids or shelf.name in ids)
        and (unused_for is None or time.time() - shelf.used >= unused_for * DAY)
    ]
    for shelf in chosen:
        shelf.delete()
    print(
        f"Deleted {len(chosen)} of {len(found)}: {sum(shelf.size for shelf in chosen) / 1e6:.1f} MB"
    )
