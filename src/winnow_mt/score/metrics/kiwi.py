"""COMETKiwi-22 (Rei et al., 2022): quality estimation from a source and its translation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.models.tokens import Tokens
from winnow_mt.score.comet_models import BOS, EOS, FILES, CometModel, unbabel_scores
from winnow_mt.score.kinds import NeuralMetric

if TYPE_CHECKING:
    from torch import Tensor


class Kiwi(CometModel):
    """Always mixes by softmax: the release was trained so, although it declares sparsemax."""

    limit = 512
    field_limit = 508
    required = (("class_identifier", "unified_metric"), ("sent_layer", "mix"))

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        candidates = self.tokenizer.encode_literal([pair.candidate for pair in pairs])
        sources = self.tokenizer.encode_literal([pair.source for pair in pairs])
        return [
            (Tokens((BOS, *candidate, EOS, EOS, *source, EOS)),)
            for candidate, source in zip(candidates, sources, strict=True)
        ]

    def cut(self, tokens: Tokens) -> Tokens:
        end = tokens.ids.index(EOS)
        candidate, source = tokens.ids[1:end], tokens.ids[end + 2 : -1]
        ids = (BOS, *candidate[: self.field_limit], EOS, EOS, *source[: self.field_limit], EOS)
        return Tokens(ids[: self.limit])

    def embed(self, batch: Sequence[Tokens]) -> "Tensor":
        return self.mixed(self.pack(batch), first_only=True)

    def head(self, *vectors: "Tensor") -> "Tensor":
        return self.estimate(*vectors)


METRIC = NeuralMetric(
    family="comet",
    scorer=Kiwi,
    files=FILES,
    gigabytes=3,
    cost=0.6,
    upstream=lambda setup, pairs, python: unbabel_scores(setup.folder, pairs, python),
    upstream_environment="comet",
)
