"""COMET-22 (Rei et al., 2022): a translation's quality, from its source and a reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.models.tokens import Tokens
from winnow_mt.score.comet_models import BOS, EOS, FILES, CometModel, unbabel_scores
from winnow_mt.score.kinds import NeuralMetric

if TYPE_CHECKING:
    from torch import Tensor


def sparsemax(logits: "Tensor") -> "Tensor":
    """The closest probability distribution (Martins and Astudillo, 2016)."""
    ordered = logits.sort(descending=True).values
    thresholds = (ordered.cumsum(0) - 1) / logits.new_ones(len(logits)).cumsum(0)
    return (logits - thresholds[ordered > thresholds][-1]).clamp(min=0)


class Comet(CometModel):
    limit = 510
    required = (("class_identifier", "regression_metric"), ("layer", "mix"), ("pool", "avg"))

    def normalise(self, logits: "Tensor") -> "Tensor":
        is_sparse = self.hparams.get("layer_transformation") == "sparsemax"
        return sparsemax(logits) if is_sparse else logits.softmax(0)

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        encoded = self.tokenizer.encode_literal([text or "" for pair in pairs for text in pair])
        inputs = [Tokens((BOS, *ids, EOS)) for ids in encoded]
        return list(zip(inputs[::3], inputs[1::3], inputs[2::3], strict=True))

    def cut(self, tokens: Tokens) -> Tokens:
        return Tokens((*tokens.ids[:-1][: self.limit - 1], EOS))

    def embed(self, batch: Sequence[Tokens]) -> "Tensor":
        packed = self.pack(batch)
        return packed.mean(self.mixed(packed, first_only=False))

    def head(self, *vectors: "Tensor") -> "Tensor":
        import torch

        source, mt, reference = vectors
        features = [mt, reference, mt * reference, (mt - reference).abs()]
        return self.estimate(torch.cat([*features, mt * source, (mt - source).abs()], 1))


METRIC = NeuralMetric(
    family="comet",
    scorer=Comet,
    reference=(True,),
    files=FILES,
    gigabytes=3,
    cost=0.6,
    upstream=lambda setup, pairs, python: unbabel_scores(setup.folder, pairs, python),
    upstream_environment="comet",
)
