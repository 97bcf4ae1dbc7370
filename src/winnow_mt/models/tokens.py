"""A model's inputs, and dividing them into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Tokens(NamedTuple):
    """A model's input. A causal model computes a `prefix` once for all in a batch that have it."""

    ids: tuple[int, ...]
    prefix: tuple[int, ...] = ()

    @property
    def length(self) -> int:
        return len(self.prefix) + len(self.ids)


def batches(inputs: Sequence[Tokens], budget: int) -> Iterator[slice]:
    """Consecutive ranges of at most `budget` tokens, or of one input that is longer."""
    start = size = 0
    for index, tokens in enumerate(inputs):
        is_shared = index > start and tokens.prefix == inputs[index - 1].prefix
        size += len(tokens.ids) if is_shared else tokens.length
        if size > budget and index > start:
            yield slice(start, index)
            start, size = index, tokens.length
    if inputs:
        yield slice(start, len(inputs))
