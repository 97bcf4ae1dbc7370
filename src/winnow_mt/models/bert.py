"""The encoder of BERT and XLM-R, on packed batches."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.functional import gelu, layer_norm

from winnow_mt.errors import WinnowError
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.models.kernels import Kernels
from winnow_mt.models.linear import Linear
from winnow_mt.models.packing import Packed

Affine = tuple[Tensor, Tensor]  # weight and bias


class Layer(NamedTuple):
    qkv: Linear
    output: Linear
    attention_norm: Affine
    up: Linear
    down: Linear
    final_norm: Affine


def _norm(states: Tensor, norm: Affine, eps: float) -> Tensor:
    return layer_norm(states, states.shape[-1:], *norm, eps)


def _after_attention(states: Tensor, attended: Tensor, layer: Layer, eps: float) -> Tensor:
    states = _norm(states + layer.output(attended), layer.attention_norm, eps)
    return _norm(states + layer.down(gelu(layer.up(states))), layer.final_norm, eps)


class Bert:
    """Products run in the working precision; the residual stream stays in float32."""

    def __init__(
        self, config: Mapping[str, Any], weights: Checkpoint, prefix: str, kernels: Kernels
    ) -> None:
        model_type = config.get("model_type")
        if model_type not in ("bert", "xlm-roberta") or config["hidden_act"] != "gelu":
            raise WinnowError(f"{weights.origin}: needs a BERT or XLM-R encoder, not {model_type}")
        self.kernels = kernels
        self.heads, self.eps = config["num_attention_heads"], config["layer_norm_eps"]

        def linear(*names: str) -> Linear:
            return weights.linear(*(prefix + name for name in names), bias=True)

        def norm(name: str) -> Affine:
            name = f"{prefix}{name}.LayerNorm"
            return weights.exact(f"{name}.weight"), weights.exact(f"{name}.bias")

        self.words = weights.table(f"{prefix}embeddings.word_embeddings.weight")
        first = config["pad_token_id"] + 1 if model_type == "xlm-roberta" else 0
        self.positions = (
            weights.exact(f"{prefix}embeddings.position_embeddings.weight")[first:]
            + weights.exact(f"{prefix}embeddings.token_type_embeddings.weight")[0]
        )
        self.embedding_norm = norm("embeddings")
        self.layers = [
            Layer(
                linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{name}.attention.output.dense"),
                norm(f"{name}.attention.output"),
                linear(f"{name}.intermediate.dense"),
                linear(f"{name}.output.dense"),
                norm(f"{name}.output"),
            )
            for name in (f"encoder.layer.{index}" for index in range(config["num_hidden_layers"]))
        ]

    def states(self, batch: Packed, first_only: bool = False) -> Iterator[Tensor]:
        """The embeddings and each layer's output: of all tokens, or of each sequence's first."""
        states = self.words[batch.ids].float() + self.positions[batch.positions]
        states = _norm(states, self.embedding_norm, self.eps)
        for layer in self.layers:
            wanted = states[batch.starts] if first_only else states
            yield wanted
            attended = batch.attend(layer.qkv(states), self.heads)
            if first_only and layer is self.layers[-1]:
                states, attended = wanted, attended[batch.starts]
            states = self.kernels(_after_attention, states, attended, layer, self.eps)
        yield states
