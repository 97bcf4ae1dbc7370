"""MetricX-24 (Juraska et al., 2024): an error score from 0 to 25, so lower is better."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models.layout import Layout
from winnow_mt.models.tokens import Tokens
from winnow_mt.models.weights import read_json
from winnow_mt.score.kinds import EITHER, NeuralMetric
from winnow_mt.score.neural import Scorer, Setup
from winnow_mt.score.upstream import load_upstream

if TYPE_CHECKING:
    from torch import Tensor

TOKENIZER = "google/mt5-xl"  # it is published without one
SCORE_TOKEN = 250089  # <extra_id_10>, whose logit is the score


def metricx_input(pair: Pair) -> str:
    text = f"source: {pair.source} candidate: {pair.candidate}"
    return text if pair.reference is None else f"{text} reference: {pair.reference}"


class MetricX(Scorer):
    limit = 1535  # upstream keeps 1,536 ids, then drops the closing one

    def __init__(self, setup: Setup) -> None:
        from winnow_mt.models.mt5 import MT5

        super().__init__(setup)
        weights = self.checkpoint()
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

    def embed(self, batch: Sequence[Tokens]) -> "Tensor":
        return self.model(self.pack(batch))

    def head(self, *vectors: "Tensor") -> "Tensor":
        logits = vectors[0] @ self.readout
        return logits.clamp(0, 25).where(logits.isfinite(), logits)  # hide no overflow


def upstream(setup: Setup, pairs: Sequence[Pair], python: Path | None) -> list[float]:
    model, tokenizer = load_upstream("MT5ForConditionalGeneration", setup)
    scores = []
    for pair in pairs:
        text = tokenizer(metricx_input(pair), max_length=1536, truncation=True, return_tensors="pt")
        ids = text.input_ids[:, :-1].to(setup.device)
        logits = model(ids, decoder_input_ids=ids.new_zeros(1, 1)).logits
        scores.append(logits[0, 0, SCORE_TOKEN].clamp(0, 25).item())
    return scores


def _borrowed_tokenizer(folder: Path) -> str | None:
    has_tokenizer = (folder / "spiece.model").exists() or (folder / "tokenizer.json").exists()
    return None if has_tokenizer else TOKENIZER


METRIC = NeuralMetric(
    family="metricx",
    scorer=MetricX,
    higher_is_better=False,
    reference=EITHER,
    files=Layout(_borrowed_tokenizer, head="lm_head.weight", has_even_layers=True),
    gigabytes=26,
    cost=13,
    half="bfloat16",
    upstream=upstream,
)
