"""COMETKiwi-22 and COMET-22 (Rei et al., 2022), from Unbabel's checkpoints."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import linear

from winnow_mt.errors import WinnowError
from winnow_mt.score import Pair
from winnow_mt.score.bert import Bert
from winnow_mt.score.checkpoint import Checkpoint, as_loaders, read_json, read_pickle
from winnow_mt.score.packing import Packed, Tokens
from winnow_mt.score.scorer import Scorer, Setup
from winnow_mt.tokenizer import Tokenizer

BOS, EOS = 0, 2


def sparsemax(logits: Tensor) -> Tensor:
    """The closest probability distribution (Martins and Astudillo, 2016)."""
    ordered = logits.sort(descending=True).values
    thresholds = (ordered.cumsum(0) - 1) / torch.arange(1, len(logits) + 1)
    return (logits - thresholds[ordered > thresholds][-1]).clamp(min=0)


class CometModel(Scorer):
    """An XLM-R encoder, a weighted sum of its layers, and a feed-forward estimator."""

    gpu_batch_tokens = 65536
    required: tuple[tuple[str, object], ...]  # hyperparameters that the forward pass assumes

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        checkpoint = read_pickle(setup.folder / "checkpoints/model.ckpt")
        self.hparams = checkpoint["hyper_parameters"]
        shared = (("layer_norm", False), ("activations", "Tanh"), ("final_activation", None))
        for key, value in (*self.required, *shared):
            if (found := self.hparams.get(key, value)) != value:
                raise WinnowError(f"{setup.folder} has {key}: {found}; this metric needs {value}")

        loaders = as_loaders(checkpoint["state_dict"])
        weights = Checkpoint(setup.folder, loaders, setup.device, setup.dtype)
        self.tokenizer = Tokenizer(setup.tokenizer)
        config = read_json(setup.tokenizer / "config.json")
        self.encoder = Bert(config, weights, "encoder.model.", self.kernels)
        names = (f"scalar_parameters.{i}" for i in range(len(self.encoder.layers) + 1))
        logits = torch.cat([weights.stored(f"layerwise_attention.{name}") for name in names])
        gamma = weights.stored("layerwise_attention.gamma")
        self.mix = (gamma.float() * self.normalise(logits.float())).tolist()
        while self.mix[-1] == 0 and len(self.mix) > 2:  # sparsemax can leave the top layers unused
            del self.mix[-1], self.encoder.layers[-1]
        self.estimator = [
            (weights.exact(f"estimator.ff.{i}.weight"), weights.exact(f"estimator.ff.{i}.bias"))
            for i in range(0, 3 * len(self.hparams["hidden_sizes"]) + 1, 3)
        ]

    def normalise(self, logits: Tensor) -> Tensor:
        return logits.softmax(0)

    def mixed(self, batch: Packed, first_only: bool) -> Tensor:
        states = self.encoder.states(batch, first_only)
        total = self.mix[0] * next(states)
        for weight, layer in zip(self.mix[1:], states, strict=True):
            total.add_(layer, alpha=weight)
        return total

    def estimate(self, features: Tensor) -> Tensor:
        for layer in self.estimator[:-1]:
            features = linear(features, *layer).tanh()
        return linear(features, *self.estimator[-1])[:, 0]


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

    def embed(self, batch: Sequence[Tokens]) -> Tensor:
        return self.mixed(Packed([t.ids for t in batch], self.setup.device), first_only=True)

    def head(self, *vectors: Tensor) -> Tensor:
        return self.estimate(*vectors)


class Comet(CometModel):
    limit = 510
    required = (("class_identifier", "regression_metric"), ("layer", "mix"), ("pool", "avg"))

    def normalise(self, logits: Tensor) -> Tensor:
        is_sparse = self.hparams.get("layer_transformation") == "sparsemax"
        return sparsemax(logits) if is_sparse else logits.softmax(0)

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        encoded = self.tokenizer.encode_literal([text or "" for pair in pairs for text in pair])
        inputs = [Tokens((BOS, *ids, EOS)) for ids in encoded]
        return list(zip(inputs[::3], inputs[1::3], inputs[2::3], strict=True))

    def cut(self, tokens: Tokens) -> Tokens:
        return Tokens((*tokens.ids[:-1][: self.limit - 1], EOS))

    def embed(self, batch: Sequence[Tokens]) -> Tensor:
        packed = Packed([tokens.ids for tokens in batch], self.setup.device)
        return packed.mean(self.mixed(packed, first_only=False))

    def head(self, *vectors: Tensor) -> Tensor:
        source, mt, reference = vectors
        features = [mt, reference, mt * reference, (mt - reference).abs()]
        return self.estimate(torch.cat([*features, mt * source, (mt - source).abs()], 1))
