"""What Unbabel's models share: their files, their encoder, and unbabel-comet as their oracle."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models.layout import Layout
from winnow_mt.models.weights import read_config, read_json
from winnow_mt.runtime.gpus import Gpu
from winnow_mt.runtime.worker import Worker
from winnow_mt.score.neural import Scorer, Setup

if TYPE_CHECKING:
    from torch import Tensor

    from winnow_mt.models.packing import Packed

BOS, EOS = 0, 2
CHUNK = 256  # the pairs that unbabel-comet gets at a time
OFFLINE = {"HF_HUB_OFFLINE": "1"}  # the encoder's tokenizer was fetched with the model


def _encoder(folder: Path) -> str:
    import yaml

    if not (settings := folder / "hparams.yaml").is_file():
        raise WinnowError(f"{folder} has no hparams.yaml, as a COMET model must")
    return yaml.load(settings.read_bytes(), yaml.BaseLoader)["pretrained_model"]


# They are published without the tokenizer and the config of their encoder.
FILES = Layout(
    borrowed_tokenizer=_encoder,
    config=lambda folder, tokenizer, weights: read_config(tokenizer),
    has_even_layers=True,
)


class CometModel(Scorer):
    """An XLM-R encoder, a weighted sum of its layers, and a feed-forward estimator."""

    gpu_batch_tokens = 65536
    required: tuple[tuple[str, object], ...]  # hyperparameters that the forward pass assumes

    def __init__(self, setup: Setup) -> None:
        import torch

        from winnow_mt.models.bert import Bert
        from winnow_mt.models.checkpoint import Checkpoint, as_loaders, read_pickle

        super().__init__(setup)
        checkpoint = read_pickle(setup.folder / "checkpoints/model.ckpt")
        self.hparams = checkpoint["hyper_parameters"]
        shared = (("layer_norm", False), ("activations", "Tanh"), ("final_activation", None))
        for key, value in (*self.required, *shared):
            if (found := self.hparams.get(key, value)) != value:
                raise WinnowError(f"{setup.folder} has {key}: {found}; this metric needs {value}")

        loaders = as_loaders(checkpoint["state_dict"])
        weights = Checkpoint(setup.folder, loaders, setup.device, setup.dtype)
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

    def normalise(self, logits: "Tensor") -> "Tensor":
        return logits.softmax(0)

    def mixed(self, batch: "Packed", first_only: bool) -> "Tensor":
        states = self.encoder.states(batch, first_only)
        total = self.mix[0] * next(states)
        for weight, layer in zip(self.mix[1:], states, strict=True):
            total.add_(layer, alpha=weight)
        return total

    def estimate(self, features: "Tensor") -> "Tensor":
        from torch.nn.functional import linear

        for layer in self.estimator[:-1]:
            features = linear(features, *layer).tanh()
        return linear(features, *self.estimator[-1])[:, 0]


def start_unbabel(folder: Path, python: Path | None, gpus: Sequence[Gpu] = ()) -> Worker:
    """unbabel-comet with a model, in its own environment."""
    if python is None:
        raise WinnowError("unbabel-comet needs the Python of its environment")
    settings = {"checkpoint": str(folder / "checkpoints/model.ckpt")}
    return Worker("comet", python, settings, OFFLINE, gpus)


def ask_unbabel(worker: Worker, pairs: Sequence[Pair]) -> Iterator[dict[Pair, float]]:
    for start in range(0, len(pairs), CHUNK):
        chunk = pairs[start : start + CHUNK]
        rows = (zip(("src", "mt", "ref"), pair, strict=True) for pair in chunk)
        reply = worker.ask([{key: text for key, text in row if text is not None} for row in rows])
        if not all(map(math.isfinite, reply["scores"])):
            raise WinnowError("unbabel-comet gave a score that is not a number")
        yield dict(zip(chunk, reply["scores"], strict=True))


def unbabel_scores(folder: Path, pairs: Sequence[Pair], python: Path | None) -> list[float]:
    with closing(start_unbabel(folder, python)) as worker:
        scores = {pair: s for chunk in ask_unbabel(worker, pairs) for pair, s in chunk.items()}
    return [scores[pair] for pair in pairs]
