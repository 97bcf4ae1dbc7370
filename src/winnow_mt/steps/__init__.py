"""The steps of the workflow: each a function from files to files, in the module of its name."""

from collections.abc import Callable
from importlib import import_module

STEPS = (
    "download",
    "environment",
    "fetch",
    "segment",
    "sample",
    "load",
    "pool",
    "verify",
    "score",
    "shortlist",
    "align",
    "splice",
    "select",
    "assemble",
    "submit",
    "gather",
    "evaluate",
    "analyse",
    "report",
    "tradeoff",
    "download_corpus",
    "download_file",
    "read_corpus",
    "check_pairs",
    "compare_pairs",
    "score_pairs",
    "filter_pairs",
    "export",
    "build_vocabulary",
    "binarise",
    "train_nmt",
    "convert_nmt",
    "write_examples",
    "finetune",
    "reproduce",
)


def step(name: str) -> Callable[..., None]:
    return getattr(import_module(f"{__name__}.{name}"), name)
