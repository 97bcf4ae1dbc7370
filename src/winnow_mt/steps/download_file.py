from pathlib import Path

from winnow_mt.core.files import digest, write_text
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.integrity import find_fasttext_fault
from winnow_mt.runtime.locks import locked
from winnow_mt.runtime.progress import notify
from winnow_mt.runtime.transfer import DownloadError, transfer


def download_file(url: str, cache: Path, output: Path) -> None:
    """Download fastText's language-ID model into the cache unless it is there; write its path."""
    path = cache.absolute() / "downloads" / digest(url)
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        if not path.exists() or find_fasttext_fault(path):
            path.unlink(missing_ok=True)
            notify(f"Downloading {url}")
            try:
                transfer(url, path, check=find_fasttext_fault)
            except DownloadError as error:
                raise WinnowError(
                    f"cannot download the language-ID model: {error}. "
                    "Give a local file with --lid-model (in a config: lid_model)"
                ) from error
    write_text(output, str(path))
