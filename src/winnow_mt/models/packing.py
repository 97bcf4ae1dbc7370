"""Batches without padding: sequences lie end to end, and those of one length attend together."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

# Not cuDNN's, which builds a new plan for every shape.
BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Packed:
    """Sequences on a device. Sorted by length, they form few runs and so need few kernels."""

    def __init__(self, sequences: Sequence[Sequence[int]], device: torch.device) -> None:
        lengths = np.array([len(sequence) for sequence in sequences])
        starts = np.cumsum(lengths) - lengths
        ids = np.fromiter(chain.from_iterable(sequences), np.int64, lengths.sum())
        self.ids, self.positions, self.starts, self.lengths = (
            torch.from_numpy(array).to(device)
            for array in (ids, np.arange(len(ids)) - starts.repeat(lengths), starts, lengths)
        )
        self.longest = int(lengths.max())
        self._runs = [(len(list(run)), length) for length, run in groupby(lengths.tolist())]

    def runs(self, states: Tensor) -> Iterator[Tensor]:
        """Views of [tokens, ...] as [sequences, length, ...], one for each length."""
        pieces = states.split([count * length for count, length in self._runs])
        return (piece.unflatten(0, run) for piece, run in zip(pieces, self._runs, strict=True))

    def mean(self, states: Tensor) -> Tensor:
        return torch.cat([run.mean(1) for run in self.runs(states)])

    def attend(
        self, qkv: Tensor, heads: int, bias: Tensor | None = None, scale: float | None = None
    ) -> Tensor:
        """Self-attention within each sequence, from [tokens, 3 x width] to [tokens, width]."""
        outputs = []
        with sdpa_kernel(BACKENDS):
            for run in self.runs(qkv.unflatten(1, (3, heads, -1))):
                query, key, value = run.permute(2, 0, 3, 1, 4).unbind()
                length = run.shape[1]
                mask = None if bias is None else bias[None, :, :length, :length]
                output = scaled_dot_product_attention(query, key, value, mask, scale=scale)
                outputs.append(output.transpose(1, 2).flatten(0, 1).flatten(1))
        return torch.cat(outputs)
