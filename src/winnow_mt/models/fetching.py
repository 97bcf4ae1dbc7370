"""Getting a generator's or a metric's model ready to load."""

from dataclasses import replace
from pathlib import Path

from winnow_mt.core.files import atomic
from winnow_mt.core.settings import Section
from winnow_mt.errors import WinnowError
from winnow_mt.models.hub import Snapshot, is_folder, locate, settings_folder
from winnow_mt.models.layout import Layout
from winnow_mt.models.weights import (
    indexed_weights,
    require_layers,
    stored_weights,
)
from winnow_mt.runtime.locks import locked
from winnow_mt.runtime.progress import notify

USUAL = Layout()


class ModelSource(Section):
    """The settings of a generator or a metric that decide which files it needs."""

    model: str
    revision: str | None = None
    kind: str | None = None  # of a metric
    tokenizer: str | None = None
    ctranslate2: str | None = None  # the precision to convert to


def fetch_snapshot(source: ModelSource, cache: Path, layout: Layout = USUAL) -> Snapshot:
    folder, revision = locate(source.model, source.revision, cache)
    tokenizer, tokenizer_revision = folder, revision
    if name := source.tokenizer or layout.borrowed_tokenizer(folder):
        tokenizer, tokenizer_revision = locate(name, None, cache, weights=False)
    _require_complete(source, layout, stored_weights(folder), folder, tokenizer)
    snapshot = Snapshot(source.model, revision, str(folder), str(tokenizer), tokenizer_revision)
    if source.ctranslate2 is None:
        return snapshot

    converted = cache.absolute() / "ctranslate2" / f"{revision}-{source.ctranslate2}"
    converted.parent.mkdir(parents=True, exist_ok=True)
    with locked(Path(f"{converted}.lease")):
        if not converted.exists():
            notify(f"Converting {source.model} for CTranslate2, once")
            with atomic(converted) as partial:
                convert(folder, partial, source.ctranslate2)
    return replace(snapshot, converted=str(converted))


def inspect_model(source: ModelSource, layout: Layout = USUAL) -> None:
    """Find what fetching a model would, as far as that needs no download of its weights."""
    folder = tokenizer = settings_folder(source.model, source.revision)
    if name := source.tokenizer or layout.borrowed_tokenizer(folder):
        tokenizer = settings_folder(name, None)
    names = stored_weights(folder) if is_folder(source.model) else set(indexed_weights(folder))
    _require_complete(source, layout, names, folder, tokenizer)


def _require_complete(
    source: ModelSource, layout: Layout, names: set[str], folder: Path, tokenizer: Path
) -> None:
    if not names:  # a model in one file has no index
        return
    config = layout.config(folder, tokenizer, names)
    require_layers(source.model, names, config, are_even=layout.has_even_layers)
    if layout.head and layout.head not in names:
        raise WinnowError(
            f"{source.model} lacks the weight {layout.head}: is it a {source.kind} model?"
        )


def convert(model: Path, output: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter

    from winnow_mt.models.devices import loading_quietly

    try:
        with loading_quietly():
            TransformersConverter(str(model)).convert(str(output), quantization=precision)
    except ValueError as error:
        reason = str(error).partition(" (supported")[0]
        raise WinnowError(f"CTranslate2 cannot run {model}: {reason}") from error
