"""Getting a generator's or a metric's model ready to load."""

from dataclasses import replace
from pathlib import Path

import yaml

from winnow_mt.config.models import Llm
from winnow_mt.config.schema import Generator, Metric
from winnow_mt.config.values import Section
from winnow_mt.errors import WinnowError
from winnow_mt.files import atomic
from winnow_mt.generate.ctranslate2 import compute_type, convert
from winnow_mt.locks import locked
from winnow_mt.models import Snapshot, is_folder, locate, settings_folder
from winnow_mt.weights import indexed_weights, read_config, require_complete, stored_weights

METRICX_TOKENIZER = "google/mt5-xl"
COMET_KINDS = ("kiwi", "comet", "unbabel")


class ModelSource(Section):
    """The settings of a generator or a metric that decide which files it needs."""

    model: str
    revision: str | None = None
    kind: str | None = None  # of a metric
    tokenizer: str | None = None
    ctranslate2: str | None = None  # the precision to convert to

    @classmethod
    def of(cls, user: Generator | Metric | Llm) -> "ModelSource":
        if isinstance(user, Llm):
            return cls(model=user.base, revision=user.revision)
        if isinstance(user, Metric):
            fields = user.model_dump(include={"model", "revision", "kind", "tokenizer"})
            return cls(**fields)
        converts = user.engine == "ctranslate2"
        precision = compute_type(user.precision) if converts else None
        return cls(model=user.model, revision=user.revision, ctranslate2=precision)


def fetch_snapshot(source: ModelSource, cache: Path) -> Snapshot:
    folder, revision = locate(source.model, source.revision, cache)
    tokenizer, tokenizer_revision = folder, revision
    if name := source.tokenizer or _borrowed_tokenizer(source.kind, folder):
        tokenizer, tokenizer_revision = locate(name, None, cache, weights=False)
    _require_complete(source, stored_weights(folder), folder, tokenizer)
    snapshot = Snapshot(source.model, revision, str(folder), str(tokenizer), tokenizer_revision)
    if source.ctranslate2 is None:
        return snapshot

    converted = cache.absolute() / "ctranslate2" / f"{revision}-{source.ctranslate2}"
    converted.parent.mkdir(parents=True, exist_ok=True)
    with locked(Path(f"{converted}.lease")):
        if not converted.exists():
            print(f"Converting {source.model} for CTranslate2, once", flush=True)
            with atomic(converted) as partial:
                convert(folder, partial, source.ctranslate2)
    return replace(snapshot, converted=str(converted))


def inspect_model(source: ModelSource) -> None:
    """Find what fetching a model would, as far as that needs no download of its weights."""
    folder = tokenizer = settings_folder(source.model, source.revision)
    if name := source.tokenizer or _borrowed_tokenizer(source.kind, folder):
        tokenizer = settings_folder(name, None)
    names = stored_weights(folder) if is_folder(source.model) else set(indexed_weights(folder))
    _require_complete(source, names, folder, tokenizer)


def _require_complete(source: ModelSource, names: set[str], folder: Path, tokenizer: Path) -> None:
    config = read_config(tokenizer if source.kind in COMET_KINDS else folder)  # its encoder's
    require_complete(source.model, names, config, source.kind)


def _borrowed_tokenizer(kind: str | None, folder: Path) -> str | None:
    """COMET and MetricX are published without a tokenizer."""
    if kind in COMET_KINDS:
        if not (settings := folder / "hparams.yaml").is_file():
            raise WinnowError(f"{folder} has no hparams.yaml, as a COMET model must")
        return yaml.load(settings.read_bytes(), yaml.BaseLoader)["pretrained_model"]
    has_own = (folder / "spiece.model").exists() or (folder / "tokenizer.json").exists()
    return METRICX_TOKENIZER if kind == "metricx" and not has_own else None
