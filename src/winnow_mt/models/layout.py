"""How a kind of model departs from the hub's usual files."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from winnow_mt.models.weights import read_config


def _own_config(folder: Path, tokenizer: Path, weights: Collection[str]) -> dict[str, Any]:
    return read_config(folder)


@dataclass(frozen=True)
class Layout:
    # From a model's folder to the model whose tokenizer it uses, if it has none.
    borrowed_tokenizer: Callable[[Path], str | None] = lambda folder: None
    # The config that its weights must match, from both folders and the weights' names.
    config: Callable[[Path, Path, Collection[str]], dict[str, Any]] = _own_config
    head: str | None = None  # a weight without which it is a model of another kind
    has_even_layers: bool = False  # so that a weight that only one layer lacks is missing
