import shutil
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.core.files import atomic
from winnow_mt.core.yaml import read_yaml
from winnow_mt.errors import WinnowError
from winnow_mt.formats import datasets, read_documents
from winnow_mt.formats.testset import TestSet
from winnow_mt.runtime.transfer import DownloadError, get
from winnow_mt.text.languages import language


def download(testset: TestSet, output: Path) -> None:
    """Download a test set, by its URL or its name, into a folder."""
    name, label = str(testset.name).lower(), testset.path or testset.name
    try:
        found = _contents(testset)
    except DownloadError as error:
        raise WinnowError(
            f"cannot download {testset.name or 'a test set'}: {error}. Give a local path instead"
        ) from error

    shutil.rmtree(output / "references", ignore_errors=True)
    files = {f"references/{number}.txt": text for number, text in enumerate(found.references)}
    one_document = (name.encode() + b"\n") * found.source.rstrip(b"\n").count(b"\n") + name.encode()
    files |= {"documents.tsv": found.documents or one_document, "source": found.source}
    (output / "references").mkdir(parents=True)
    for file, content in files.items():
        with atomic(output / file) as partial:
            partial.write_bytes(content)
    try:
        read_documents(testset.downloaded(str(output)))
    except WinnowError as error:
        shutil.rmtree(output)
        raise WinnowError(f"cannot use the download of {label}: {error}") from error


def _contents(testset: TestSet) -> datasets.Download:
    name, pair = str(testset.name).lower(), (language(testset.source), language(testset.target))
    if testset.path:
        return datasets.Download(get(testset.path))
    if name in datasets.DOWNLOADS:
        url = testset.mirror or read_yaml(WORKFLOW / "config/testsets.yaml")[name]
        return datasets.DOWNLOADS[name](url, *pair)
    return datasets.from_sacrebleu(name, *pair)
