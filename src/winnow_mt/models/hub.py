"""Finding a model, on the Hugging Face hub or in a folder, and pinning its revision."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from winnow_mt.core.files import digest, file_digest, write_text
from winnow_mt.errors import WinnowError
from winnow_mt.models.weights import WEIGHTS
from winnow_mt.runtime.progress import outlet

SETTINGS: tuple[str, ...] = (
    "*.json",
    "*.yaml",
    "*.model",
    "*.txt",
    "*.jinja",
    "[0-9]_*/config.json",
)
EXPORTS = ["onnx/*", "openvino/*"]  # in the hub's patterns, * also matches a slash


@dataclass(frozen=True)
class Snapshot:
    """A model on this machine."""

    name: str
    revision: str  # the hub's commit, or the digest of a folder
    folder: str
    tokenizer: str  # a folder
    tokenizer_revision: str
    converted: str | None = None  # the folder of its CTranslate2 form

    @property
    def identity(self) -> dict[str, str]:
        return {"revision": self.revision, "tokenizer_revision": self.tokenizer_revision}

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        snapshot = cls(**json.loads(path.read_bytes()))
        for folder in filter(None, (snapshot.folder, snapshot.tokenizer, snapshot.converted)):
            if not Path(folder).is_dir():
                raise WinnowError(f"{folder} is gone: delete {path.absolute()} to fetch it again")
        return snapshot


def is_folder(name: str) -> bool:
    """Whether `name` is a path, and so must not be looked up on the hub."""
    return Path(name).exists() or name.startswith(("/", ".")) or name.count("/") > 1


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def model_files(folder: Path) -> list[Path]:
    return _matching(folder, sum(WEIGHTS, SETTINGS))


def settings_files(folder: Path) -> list[Path]:
    """The files of a model that do not depend on the weights."""
    return [path for path in _matching(folder, SETTINGS) if not path.name.endswith(".index.json")]


def folder_stamp(folder: Path) -> str:
    """Changes whenever a file of the model does, and is quick to compute."""
    stats = {str(path.resolve()): path.stat() for path in model_files(folder)}
    return digest({name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()})


def _folder_revision(folder: Path, cache: Path) -> str:
    """The digest of a model's content, so that a copy shares its stored results."""
    memo = cache / "digests" / folder_stamp(folder)
    if not memo.exists():
        files = model_files(folder)
        with ThreadPoolExecutor() as pool:
            digests = list(pool.map(file_digest, files))
        write_text(memo, digest([str(file.relative_to(folder)) for file in files], digests))
    return memo.read_text()


def locate(name: str, revision: str | None, cache: Path, weights: bool = True) -> tuple[Path, str]:
    """A model's folder, downloaded if need be, and its revision."""
    if is_folder(name):
        folder = Path(name).absolute()
        if not folder.is_dir():
            raise WinnowError(f"{name}: no such model folder")
        if weights and not any(_matching(folder, patterns) for patterns in WEIGHTS):
            raise WinnowError(f"{name} holds no model weights")
        return folder, _folder_revision(folder, cache)
    for patterns in WEIGHTS if weights else [()]:
        folder = Path(_download(name, revision, SETTINGS + patterns))
        if not weights or _matching(folder, patterns):
            return folder, folder.name
    raise WinnowError(f"{name} holds no PyTorch weights")


def settings_folder(name: str, revision: str | None) -> Path:
    """A model's folder, perhaps without its weights. Its settings are small, and as gated."""
    return Path(name if is_folder(name) else _download(name, revision, SETTINGS))


def remote_weights(name: str, revision: str | None) -> list[Any]:
    """The hub's records of the weights that `locate` would get; none for a folder, or offline."""
    for patterns in () if is_folder(name) else WEIGHTS:
        try:
            files = _download(name, revision, patterns, dry_run=True)
        except WinnowError:  # offline, perhaps, and then the cache may do
            _download(name, revision, SETTINGS)
            return []
        if files:
            return files
    return []


def download_bytes(name: str, revision: str | None) -> int:
    """How much `locate` would download."""
    return sum(file.file_size for file in remote_weights(name, revision) if file.will_download)


def _download(name: str, revision: str | None, patterns: tuple[str, ...], **options: Any) -> Any:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    stream = outlet().stream
    is_shown = stream.isatty() and not options.get("dry_run")

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **settings: Any) -> None:
            settings |= {"file": stream, "delay": 1}  # so a cached model shows none
            super().__init__(*arguments, **settings | ({} if is_shown else {"disable": True}))

    options["tqdm_class"] = Bar
    try:
        return snapshot_download(
            name, revision=revision, allow_patterns=[*patterns], ignore_patterns=EXPORTS, **options
        )
    except (OSError, errors.HFValidationError, errors.DryRunError) as error:
        cause = error
        while cause.__cause__ and not isinstance(cause, errors.HfHubHTTPError):
            cause = cause.__cause__  # type: ignore[assignment]
        match cause:
            case errors.GatedRepoError():
                problem = (
                    f"it is gated. Accept its licence at https://huggingface.co/{name}, "
                    "then log in with `hf auth login` or set HF_TOKEN"
                )
            case errors.RevisionNotFoundError():
                problem = f"it has no revision '{revision}'"
            case errors.RepositoryNotFoundError() | errors.HFValidationError():
                problem = "it is neither a folder here nor a model that you can see on the hub"
            case errors.HfHubHTTPError():
                problem = f"the hub answered with HTTP status {cause.response.status_code}"
            case _ if isinstance(error, errors.LocalEntryNotFoundError | errors.DryRunError):
                problem = f"the hub is unreachable ({cause}), and there is no cached copy"
            case _:
                problem = str(error)
        raise WinnowError(f"cannot get the model {name}: {problem}") from error
