"""Downloading the training data of an mtdata recipe, as the WMT tasks publish them."""

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from winnow_mt.core.files import atomic, digest
from winnow_mt.errors import WinnowError, suggest
from winnow_mt.runtime.integrity import find_fault
from winnow_mt.runtime.locks import locked
from winnow_mt.runtime.transfer import DownloadError, get, is_url, transfer
from winnow_mt.text.languages import Language, is_same_language


def read_recipes(location: str) -> dict[str, Any]:
    """The recipes in a file or at a URL, by their ids."""
    try:
        content = get(location) if is_url(location) else Path(location).read_bytes()
    except DownloadError as error:
        raise WinnowError(
            f"cannot download the recipes: {error}. Set `recipes` to a local file instead"
        ) from error
    try:
        return {recipe["id"]: recipe for recipe in yaml.safe_load(content)}
    except (yaml.YAMLError, KeyError, TypeError):
        raise WinnowError(f"{location} is no list of recipes") from None


def load_index(folder: Path) -> Any:
    """mtdata's index of data sets, which its first import builds and saves."""
    # Another job would read the saved index half-written, or give up on mtdata's lock after 60 s.
    with locked(folder / "index.lock"):
        from mtdata.index import INDEX
    return INDEX


def training_entries(
    recipes: dict[str, Any], name: str, skip: Sequence[str], index: Any
) -> list[Any]:
    """The entry in mtdata's index for each training set of a recipe that is not skipped."""
    from mtdata.recipe import Recipe

    if name not in recipes:
        raise WinnowError(f"unknown recipe '{name}': {suggest(name, recipes)}")
    datasets = {str(dataset): dataset for dataset in Recipe.parse(**recipes[name]).train or []}
    for skipped in skip:
        if skipped not in datasets:
            raise WinnowError(
                f"skip: {name} has no training set '{skipped}': {suggest(skipped, datasets)}"
            )
    wanted = [dataset for key, dataset in datasets.items() if key not in skip]
    if unknown := [str(dataset) for dataset in wanted if dataset not in index]:
        raise WinnowError(
            f"{name}: mtdata does not know {', '.join(unknown)}. {_how_to_skip(unknown)}"
        )
    return [index[dataset] for dataset in wanted]


def download_entry(
    entry: Any, languages: tuple[Language, Language], folder: Path
) -> dict[str, Any]:
    """The settings with which to read a training set. What needs unpacking goes to `folder`."""

    def matches(tags: Any) -> bool:
        return all(is_same_language(t.lang, s.code) for t, s in zip(tags, languages, strict=True))

    order = 1 if matches(entry.did.langs) else -1
    if not matches(entry.did.langs[::order]):
        raise WinnowError(f"{entry.did} is not {languages[0].name}-{languages[1].name}")
    advice = _how_to_skip([str(entry.did)])
    try:
        # Sets may share an archive, and mtdata fails if another job is extracting it.
        with locked(folder / f"{digest(entry.url)}.lock"):
            return _bitext(entry, order, folder)
    except DownloadError as error:
        raise WinnowError(f"cannot download {entry.did}: {error}. {advice}") from error
    except Exception as error:  # mtdata raises plain exceptions
        raise WinnowError(f"cannot read {entry.did} from {entry.url}: {error}. {advice}") from error


def _how_to_skip(names: list[str]) -> str:
    options = " ".join(f"--skip {name}" for name in names)
    return f"To go on without it, give {options} (in a config: skip: [{', '.join(names)}])"


def _bitext(entry: Any, order: int, folder: Path) -> dict[str, Any]:
    """Download and unpack a set. `order` is -1 if its sides must be swapped."""
    from mtdata.parser import Parser

    parser = Parser(_checked_cache().get_entry(entry), entry.in_ext or None, entry)

    # mtdata's own reader would end a line at a lone CR, and drop empty sides without a trace.
    unpacked = [folder / f"{entry.did}.{number}" for number in (1, 2)]
    if "tsv" in parser.ext and len(parser.paths) == 1:
        columns = [column + 1 for column in entry.cols or (0, 1)]
        return {"paths": [_plain(parser.paths[0], unpacked[0])], "columns": columns[::order]}
    if ("txt" in parser.ext or "raw" in parser.ext) and len(parser.paths) == 2:
        return {"paths": list(map(_plain, parser.paths, unpacked))[::order]}
    with (
        atomic(unpacked[0]) as first_partial,
        atomic(unpacked[1]) as second_partial,
        first_partial.open("wb") as first,
        second_partial.open("wb") as second,
    ):
        for record in parser.read_segs(show_pbar=False):
            for file, text in zip((first, second), record, strict=False):
                file.write((text or "").replace("\n", " ").encode() + b"\n")
    return {"paths": list(map(str, unpacked))[::order]}


def _checked_cache() -> Any:
    """mtdata's cache with our transfer: its own never retries, and calls any answer valid."""
    from mtdata import cache_dir
    from mtdata.cache import Cache

    cache = Cache(cache_dir)
    cache.download = lambda url, path, **_: _download(url, path, flag=cache.get_flag_file(path))
    return cache


def _download(url: str, path: Path, flag: Path) -> None:
    """Make sure that a file of mtdata's cache is sound. `flag` tells mtdata that it is whole."""

    def is_sound() -> bool:
        return flag.exists() and path.exists() and not find_fault(path)

    if is_sound():  # without a lock, since a shared cache may be read-only
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_name(".winnow.lock")):
        if is_sound():
            return
        # The folder is this URL's own, and NAME.valid says that its archive has been extracted.
        for stale in (flag, path, *path.parent.glob("*.valid")):
            stale.unlink(missing_ok=True)
        transfer(url, path)
        flag.touch()


def _plain(path: Any, unpacked: Path) -> str:
    """A file of mtdata's cache, or of an archive there, as a file on disk."""
    from mtdata.utils import TarPath, ZipPath

    if isinstance(path, ZipPath):
        with (
            zipfile.ZipFile(path.root) as archive,
            atomic(unpacked) as partial,
            partial.open("wb") as file,
        ):
            shutil.copyfileobj(archive.open(path.name), file)
        return str(unpacked)
    return str(path.child if isinstance(path, TarPath) else path)
