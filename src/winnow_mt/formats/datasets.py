"""Downloading public test sets by name."""

import hashlib
import io
import tarfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from winnow_mt.errors import WinnowError, suggest
from winnow_mt.runtime.integrity import find_fault
from winnow_mt.runtime.transfer import NotFoundError, get, transfer
from winnow_mt.text.languages import Language, is_same_language, language

# The files of NTREX that are not named by a plain three-letter code.
NTREX_CODES = {
    "az": "aze-Latn",
    "pt-BR": "por-BR",
    "pt-PT": "por",
    "sr": "srp-Cyrl",
    "sr-Cyrl": "srp-Cyrl",
    "sr-Latn": "srp-Latn",
    "tg": "tgk-Cyrl",
    "zh": "zho-CN",
    "zh-Hans": "zho-CN",
    "zh-Hant": "zho-TW",
}


class Download(NamedTuple):
    """Line-aligned files, unless `source` is a whole test set in another format."""

    source: bytes
    references: tuple[bytes, ...] = ()
    documents: bytes | None = None


def wmt25(url: str, source: Language, target: Language) -> Download:
    return Download(get(url))


def flores200(url: str, source: Language, target: Language) -> Download:
    """The devtest split."""
    with tarfile.open(fileobj=io.BytesIO(get(url, suffix=".tar.gz"))) as archive:
        members = {PurePosixPath(member.name).name: member for member in archive if member.isfile()}

        def side(wanted: Language) -> bytes:
            scripts = ("Hans", "Hant") if wanted.scripts == ("Hani",) else wanted.scripts
            for code in (*wanted.aliases, wanted.base, *language(wanted.base).aliases):
                for script in (*scripts, *wanted.unicode_scripts):
                    member = members.get(f"{code}_{script}.devtest")
                    if member and (file := archive.extractfile(member)):
                        return file.read()
            raise WinnowError(f"FLORES-200 has no {wanted.name}")

        return Download(side(source), (side(target),))


def ntrex(url: str, source: Language, target: Language) -> Download:
    def side(wanted: Language) -> bytes:
        codes = [code for code in (*wanted.aliases, wanted.code) if len(code) == 3]
        for code in [NTREX_CODES[wanted.code]] if wanted.code in NTREX_CODES else codes:
            try:
                return get(
                    f"{url}/NTREX-128/newstest2019-{'src' if code == 'eng' else 'ref'}.{code}.txt"
                )
            except NotFoundError:
                continue
        raise WinnowError(f"NTREX at {url} has no {wanted.name}")

    return Download(side(source), (side(target),), get(f"{url}/DOCUMENT_IDS.tsv"))


DOWNLOADS = {"wmt25": wmt25, "flores200": flores200, "ntrex": ntrex}


def sacrebleu_pair(name: str, source: Language, target: Language) -> str:
    """The key of a language pair in sacreBLEU's catalogue, which is read without a download."""
    from sacrebleu.dataset import DATASETS

    if name not in DATASETS:
        raise WinnowError(f"unknown test set '{name}': {suggest(name, [*DATASETS, *DOWNLOADS])}")
    for pair in DATASETS[name].langpairs:
        first, _, second = pair.partition("-")
        if is_same_language(first, source.code) and is_same_language(second, target.code):
            return pair
    pairs = ", ".join(DATASETS[name].langpairs)
    raise WinnowError(f"{name} has no {source.code}-{target.code}; it has {pairs}")


def from_sacrebleu(name: str, source: Language, target: Language) -> Download:
    from sacrebleu.dataset import DATASETS

    from winnow_mt.runtime.locks import locked

    pair = sacrebleu_pair(name, source, target)
    dataset = DATASETS[name]
    folder = Path(dataset._outdir)
    folder.mkdir(parents=True, exist_ok=True)
    # sacreBLEU gives up on its own lock after 60 s, and writes its text files without one.
    with locked(folder / ".winnow.lock"):
        _prepare_sacrebleu(dataset, pair)
        files = dict(zip(dataset.fieldnames(pair), dataset.get_files(pair), strict=True))
        references = tuple(Path(file).read_bytes() for file in dataset.get_reference_files(pair))
        labels = [
            Path(files[key]).read_bytes().splitlines()
            for key in ("domain", "docid")
            if key in files
        ]
        documents = b"".join(b"\t".join(row) + b"\n" for row in zip(*labels, strict=True))
        return Download(Path(files["src"]).read_bytes(), references, documents or None)


def _prepare_sacrebleu(dataset: Any, pair: str) -> None:
    """Put sound files for a pair in sacreBLEU's cache, which trusts any file that it finds."""
    from sacrebleu.utils import extract_tarball

    folder, raw = Path(dataset._outdir), Path(dataset._rawdir)
    archives = [raw / dataset._get_tarball_filename(url) for url in dataset.data]
    checksums = dataset.md5 or [None] * len(archives)
    for url, archive, md5 in zip(dataset.data, archives, checksums, strict=True):
        check = partial(_find_checksum_fault, md5=md5)
        if not archive.exists() or check(archive):
            for stale in (*folder.glob(".*.complete"), archive):
                stale.unlink(missing_ok=True)
            transfer(url, archive, check=check)

    complete = folder / f".{pair}.complete"
    if not complete.exists():  # an interrupted job may have left any file half-written
        for archive in archives:
            extract_tarball(str(archive), str(raw))
        for text in folder.glob(Path(dataset._get_txt_file_path(pair, "*")).name):
            text.unlink()
    complete.unlink(missing_ok=True)  # while sacreBLEU writes the text files that it lacks
    dataset.get_files(pair)
    complete.touch()


def _find_checksum_fault(path: Path, md5: str | None) -> str | None:
    if not md5:
        return find_fault(path)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False)).hexdigest()
    if found == md5:
        return None
    return find_fault(path) or f"has the MD5 sum {found}, but sacreBLEU expects {md5}"
