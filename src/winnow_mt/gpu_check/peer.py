"""A scorer's model as transformers runs it, in sorted and padded batches: its oracle and rival."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel

from winnow_mt.core.segment import Pair
from winnow_mt.models.tokens import Tokens


class Peer:
    """A scorer in transformers. For ReMedy it uses SDPA, which is faster but omits soft-capping."""

    def __init__(self, kind: str, scorer: Any) -> None:
        """`scorer` lends its tokenizer and settings, and need not hold weights any more."""
        self.kind, self.scorer, self.device = kind, scorer, scorer.setup.device
        model = AutoModel.from_pretrained(scorer.setup.folder, dtype=scorer.setup.dtype)
        self.model = model.to(self.device)

    def run(self, pairs: Sequence[Pair]) -> Tensor:
        inputs = (tokens for inputs in self.scorer.encode(pairs) for tokens in inputs)
        return self.embed(sorted(set(inputs), key=lambda tokens: -tokens.length)).cpu()

    @torch.inference_mode()
    def embed(self, inputs: Sequence[Tokens]) -> Tensor:
        """The vectors of inputs that come longest first."""
        vectors, start = [], 0
        while start < len(inputs):
            width = inputs[start].length
            batch = inputs[start : start + max(1, self.scorer.batch_tokens // width)]
            rows = [[*t.prefix, *t.ids] + [1] * (width - t.length) for t in batch]
            lengths = torch.tensor([tokens.length for tokens in batch], device=self.device)
            vectors.append(self._forward(torch.tensor(rows, device=self.device), lengths).float())
            start += len(batch)
        return torch.cat(vectors)

    def _forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        mask = torch.arange(ids.shape[1], device=self.device) < lengths[:, None]
        if self.kind == "metricx":
            start = torch.zeros_like(ids[:, :1])
            output = self.model(ids, mask.long(), decoder_input_ids=start, use_cache=False)
            return output.last_hidden_state[:, 0]
        if self.kind == "remedy":
            states = self.model(ids, mask.long(), use_cache=False).last_hidden_state
            return states[torch.arange(len(ids), device=self.device), lengths - 1]
        if self.kind == "similarity":
            states = self.model(ids, mask.long()).last_hidden_state
        else:
            layers = self.model(ids, mask.long(), output_hidden_states=True).hidden_states
            states = sum(w * layer for w, layer in zip(self.scorer.mix, layers, strict=True))
        if self.kind == "kiwi":
            return states[:, 0]
        return (states.float() * mask[..., None]).sum(1) / lengths[:, None]
