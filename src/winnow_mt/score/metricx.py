"""MetricX-24 (Juraska et al., 2024): an error score from 0 to 25, so lower is better."""

from collections.abc import Sequence

from torch import Tensor

from winnow_mt.errors import WinnowError
from winnow_mt.score import Pair
from winnow_mt.score.checkpoint import Checkpoint, read_json, read_tensors
from winnow_mt.score.mt5 import MT5
from winnow_mt.score.packing import Packed, Tokens
from winnow_mt.score.scorer import Scorer, Setup
from winnow_mt.tokenizer import Tokenizer

SCORE_TOKEN = 250089  # <extra_id_10>, whose logit is the score


def metricx_input(pair: Pair) -> str:
    text = f"source: {pair.source} candidate: {pair.candidate}"
    return text if pair.reference is None else f"{text} reference: {pair.reference}"


class MetricX(Scorer):
    limit = 1535  # upstream keeps 1,536 ids, then drops the closing one

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.tokenizer = Tokenizer(setup.tokenizer)
        weights = Checkpoint(setup.folder, read_tensors(setup.folder), setup.device, setup.dtype)
        self.model = MT5(read_json(setup.folder / "config.json"), weights, self.kernels)
        # The config's tie_word_embeddings is not to be trusted: transformers 5 sets it on saving,
        # and may drop or overwrite the output matrix, which in mT5 is separate.
        row = weights.stored("lm_head.weight")[SCORE_TOKEN : SCORE_TOKEN + 1]
        if not len(row) or row.equal(weights.stored("shared.weight")[SCORE_TOKEN][None]):
            raise WinnowError(f"{setup.folder} has no output matrix of its own, as MetricX must")
        self.readout = row[0].to(setup.device).float()

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        encoded = self.tokenizer.encode_literal([metricx_input(pair) for pair in pairs])
        return [(Tokens(tuple(ids)),) for ids in encoded]

    def embed(self, batch: Sequence[Tokens]) -> Tensor:
        return self.model(Packed([tokens.ids for tokens in batch], self.setup.device))

    def head(self, *vectors: Tensor) -> Tensor:
        logits = vectors[0] @ self.readout
        return logits.clamp(0, 25).where(logits.isfinite(), logits)  # hide no overflow
