import shutil
from pathlib import Path

from winnow_mt import WORKFLOW, datasets
from winnow_mt.config.schema import TestSet
from winnow_mt.config.yaml import read_yaml
from winnow_mt.files import atomic
from winnow_mt.languages import language


def download(testset: TestSet, output: Path) -> None:
    """Download a test set, by its URL or its name, into a folder."""
    name, pair = str(testset.name).lower(), (language(testset.source), language(testset.target))
    if testset.path:
        found = datasets.Download(datasets.get(testset.path))
    elif name in datasets.DOWNLOADS:
        url = testset.mirror or read_yaml(WORKFLOW / "config/testsets.yaml")[name]
        found = datasets.DOWNLOADS[name](url, *pair)
    else:
        found = datasets.from_sacrebleu(name, *pair)

    shutil.rmtree(output / "references", ignore_errors=True)
    files = {f"references/{number}.txt": text for number, text in enumerate(found.references)}
    one_document = (name.encode() + b"\n") * found.source.rstrip(b"\n").count(b"\n") + name.encode()
    files |= {"documents.tsv": found.documents or one_document, "source": found.source}
    (output / "references").mkdir(parents=True)
    for file, content in files.items():
        with atomic(output / file) as partial:
            partial.write_bytes(content)


def downloaded(testset: TestSet, folder: str) -> TestSet:
    """The settings of a test set once `download` has put it in `folder`."""
    changes: dict[str, object] = {"path": f"{folder}/source"}
    if not testset.path and testset.format == "lines":
        changes["reference"] = testset.reference or [f"{folder}/references"]
        changes["documents"] = testset.documents or f"{folder}/documents.tsv"
    return testset.model_copy(update=changes)
