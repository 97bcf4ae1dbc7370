"""What all neural metrics share: windows, batching, and recovery from a full GPU.

A config imports every metric that it names, so they import torch only once a model is loaded.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from winnow_mt.core.segment import Pair
from winnow_mt.core.windows import halve
from winnow_mt.errors import WinnowError
from winnow_mt.models.tokenizer import Tokenizer
from winnow_mt.models.tokens import Tokens, batches
from winnow_mt.runtime.gpus import fitting, too_small
from winnow_mt.text.languages import Language

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from winnow_mt.models.checkpoint import Checkpoint
    from winnow_mt.models.packing import Packed

CPU_BATCH_TOKENS = 2048  # larger batches fall out of the caches
# Pairs are tokenised, sorted and reported in chunks of about this many batches.
CHUNK_BATCHES = {"cpu": 8, "cuda": 64}
COMPILE_SECONDS = 60  # a job with less work left would not win back the time to compile
MEMORY_ADVICE = (
    "end other programs that use the card, or give the metric a smaller model. "
    "On a cluster, name a larger card as cluster.large.gpu or cluster.small.gpu"
)


@dataclass(frozen=True)
class Setup:
    folder: Path
    tokenizer: Path
    source: Language
    target: Language
    device: torch.device
    dtype: torch.dtype
    truncate: bool = False  # cut long pairs as upstream does, instead of scoring windows
    batch_tokens: int | None = None


class Chunk(NamedTuple):
    """Pairs made ready for the model."""

    inputs: list[Tokens]  # distinct, and in batch order
    windows: NDArray[np.int64]  # for each window, the indices of its inputs
    owners: NDArray[np.int64]  # for each window, the index of its pair
    lengths: NDArray[np.int64]  # for each window, its tokens


class Scorer(ABC):
    """A metric turns a pair into inputs, each input into a vector, and those into a score."""

    limit: int  # of one input, in tokens
    gpu_batch_tokens = 16384

    def __init__(self, setup: Setup) -> None:
        from winnow_mt.models.kernels import Kernels

        self.setup, self.tokenizer = setup, Tokenizer(setup.tokenizer)
        is_on_gpu = setup.device.type == "cuda"
        default = self.gpu_batch_tokens if is_on_gpu else CPU_BATCH_TOKENS
        self.batch_tokens = setup.batch_tokens or default
        self.tokens = 0  # of all inputs so far
        self.kernels = Kernels()
        self.may_compile = is_on_gpu  # on a CPU, the products take nearly all the time

    @classmethod
    def load(cls, setup: Setup) -> Self:
        with fitting(setup.folder, MEMORY_ADVICE):
            return cls(setup)

    def checkpoint(self) -> Checkpoint:
        """The model's weights, from a folder in the hub's layout."""
        from winnow_mt.models.checkpoint import Checkpoint, read_tensors

        setup = self.setup
        return Checkpoint(setup.folder, read_tensors(setup.folder), setup.device, setup.dtype)

    def pack(self, batch: Sequence[Tokens]) -> Packed:
        from winnow_mt.models.packing import Packed

        return Packed([tokens.ids for tokens in batch], self.setup.device)

    @abstractmethod
    def encode(self, pairs: Sequence[Pair]) -> Sequence[tuple[Tokens, ...]]:
        """Each pair's inputs, however long."""

    def cut(self, tokens: Tokens) -> Tokens:
        """An input as upstream truncates it."""
        return Tokens(tokens.ids[: self.limit])

    @abstractmethod
    def embed(self, batch: Sequence[Tokens]) -> Tensor:
        """A float32 vector for each input."""

    @abstractmethod
    def head(self, *vectors: Tensor) -> Tensor:
        """A score for each window, from the vectors of its inputs."""

    def score(self, pairs: Sequence[Pair]) -> NDArray[np.float64]:
        """Score pairs in any order, each distinct one once."""
        scores: dict[Pair, float] = {}
        for finished in self.stream(pairs):
            scores |= finished
        return np.array([scores[pair] for pair in pairs])

    def stream(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, float]]:
        """Yield scores as they finish."""
        chunks = list(self._chunks(pairs))
        for chunk, scores in zip(chunks, self.run(iter(chunks), len(chunks)), strict=True):
            yield dict(zip(chunk, scores.tolist(), strict=True))

    def run(self, chunks: Iterator[Sequence[Pair]], count: int) -> Iterator[NDArray[np.float64]]:
        """The scores of each of `count` chunks. The next is tokenised while the model runs."""

        def take() -> tuple[Sequence[Pair], Chunk]:
            pairs = next(chunks)
            return pairs, self._prepare(pairs)

        with ThreadPoolExecutor(1) as pool:
            upcoming = pool.submit(take) if count else None
            for done in range(1, count + 1):
                assert upcoming is not None
                (pairs, prepared), started = upcoming.result(), time.monotonic()
                if done < count:
                    upcoming = pool.submit(take)
                with fitting(self.setup.folder, MEMORY_ADVICE):
                    scores = self._run(prepared)
                self._require_finite(scores, pairs)
                seconds_left = (time.monotonic() - started) * (count - done)
                if self.may_compile and seconds_left > COMPILE_SECONDS:
                    self.kernels.is_compiling = True
                yield scores

    def _chunks(self, pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
        """Distinct pairs, those of one source together, since they share work."""
        capacity = self.batch_tokens * CHUNK_BATCHES[self.setup.device.type] * 4  # bytes a token
        chunk: list[Pair] = []
        size = 0
        for pair in sorted(dict.fromkeys(pairs), key=lambda p: (len(p.source), p.source)):
            if size > capacity and (pair.source != chunk[-1].source or size > 2 * capacity):
                yield chunk
                chunk, size = [], 0
            chunk.append(pair)
            size += pair.size
        if chunk:
            yield chunk

    def _prepare(self, pairs: Sequence[Pair]) -> Chunk:
        windows: list[tuple[Tokens, ...]] = []
        owners: list[int] = []
        pending = list(enumerate(pairs))
        while pending:
            encoded = zip(pending, self.encode([pair for _, pair in pending]), strict=True)
            pending = []
            for (owner, pair), inputs in encoded:
                if self.setup.truncate:
                    inputs = tuple(map(self.cut, inputs))
                if all(tokens.length <= self.limit for tokens in inputs):
                    windows.append(inputs)
                    owners.append(owner)
                elif pair in (halves := halve(pair)):
                    raise WinnowError(f"{self.setup.folder}: no pair fits {self.limit} tokens")
                else:
                    pending += [(owner, half) for half in halves]
        distinct = dict.fromkeys(tokens for inputs in windows for tokens in inputs)
        ordered = sorted(distinct, key=lambda t: (len(t.prefix), t.prefix, len(t.ids)))
        index = {tokens: position for position, tokens in enumerate(ordered)}
        return Chunk(
            ordered,
            np.array([[index[tokens] for tokens in inputs] for inputs in windows]),
            np.array(owners),
            np.array([sum(tokens.length for tokens in inputs) for inputs in windows]),
        )

    def _run(self, chunk: Chunk) -> NDArray[np.float64]:
        import torch

        # Texts that differ but tokenise alike must tie exactly, not up to rounding.
        distinct, inverse = np.unique(chunk.windows, axis=0, return_inverse=True)
        with torch.inference_mode():
            vectors = self._embed_all(chunk.inputs)
            windows = torch.from_numpy(distinct).to(self.setup.device)
            heads = [self.head(*vectors[rows].unbind(1)) for rows in windows.split(4096)]
            scores = torch.cat(heads).cpu().numpy()[inverse]
        self.tokens += sum(tokens.length for tokens in chunk.inputs)
        total = np.bincount(chunk.owners, scores * chunk.lengths)
        return total / np.bincount(chunk.owners, chunk.lengths)

    def _embed_all(self, inputs: Sequence[Tokens]) -> Tensor:
        import torch

        vectors: list[Tensor] = []
        while remaining := inputs[sum(map(len, vectors)) :]:
            for span in batches(remaining, self.batch_tokens):
                batch = remaining[span]
                try:
                    vectors.append(self.embed(batch))
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise too_small(self.setup.folder, MEMORY_ADVICE) from None
                    size = min(self.batch_tokens, sum(tokens.length for tokens in batch))
                    self.batch_tokens = max(1, size // 2)
                    break
        return torch.cat(vectors)

    def _require_finite(self, scores: NDArray[np.float64], pairs: Sequence[Pair]) -> None:
        if len(bad := np.flatnonzero(~np.isfinite(scores))):
            raise WinnowError(
                f"{self.setup.folder} gave the score {scores[bad[0]]} to "
                f"'{pairs[bad[0]].candidate[:60]}': its weights are damaged, "
                "or it needs precision: float32"
            )
