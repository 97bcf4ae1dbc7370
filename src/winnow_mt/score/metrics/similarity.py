"""The cosine between source and candidate under a sentence-transformers model."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models.layout import Layout
from winnow_mt.models.tokens import Tokens
from winnow_mt.models.weights import read_json
from winnow_mt.score.kinds import NeuralMetric
from winnow_mt.score.neural import Scorer, Setup

if TYPE_CHECKING:
    from torch import Tensor


class Similarity(Scorer):
    gpu_batch_tokens = 65536

    def __init__(self, setup: Setup) -> None:
        from winnow_mt.models.bert import Bert

        super().__init__(setup)
        modules = read_json(setup.folder / "modules.json")
        paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
        if set(paths) - {"Normalize"} != {"Transformer", "Pooling"}:
            raise WinnowError(
                f"{setup.folder}: needs an encoder and pooling, not {', '.join(paths)}"
            )
        pooling = read_json(setup.folder / paths["Pooling"] / "config.json")
        modes = [key for key, is_on in pooling.items() if "pooling_mode_" in key and is_on]
        if modes not in (["pooling_mode_mean_tokens"], ["pooling_mode_cls_token"]):
            raise WinnowError(f"{setup.folder}: needs mean or CLS pooling")
        self.first_only = modes == ["pooling_mode_cls_token"]

        settings = read_json(setup.folder / "sentence_bert_config.json")
        self.limit, self.lowercases = settings["max_seq_length"], settings.get("do_lower_case")
        weights = self.checkpoint()
        self.encoder = Bert(read_json(setup.folder / "config.json"), weights, "", self.kernels)

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        texts = [text.lower() if self.lowercases else text for p in pairs for text in p[:2]]
        opening, closing = self.tokenizer.opening, self.tokenizer.closing
        inputs = [
            Tokens((*opening, *ids, *closing)) for ids in self.tokenizer.encode_literal(texts)
        ]
        return list(zip(inputs[::2], inputs[1::2], strict=True))

    def cut(self, tokens: Tokens) -> Tokens:
        return Tokens((*tokens.ids[:-1][: self.limit - 1], tokens.ids[-1]))

    def embed(self, batch: Sequence[Tokens]) -> "Tensor":
        packed = self.pack(batch)
        [states] = deque(self.encoder.states(packed, self.first_only), maxlen=1)
        return states if self.first_only else packed.mean(states)

    def head(self, *vectors: "Tensor") -> "Tensor":
        from torch.nn.functional import cosine_similarity

        return cosine_similarity(vectors[0], vectors[1])


METRIC = NeuralMetric(
    family="similarity",
    scorer=Similarity,
    files=Layout(has_even_layers=True),
    gigabytes=3,
    cost=0.1,
)
