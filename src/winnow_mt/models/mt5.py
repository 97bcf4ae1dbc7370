"""mT5 with a single decoder step, on packed batches."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, rms_norm

from winnow_mt.errors import WinnowError
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.models.kernels import Kernels
from winnow_mt.models.linear import Linear
from winnow_mt.models.packing import Packed


class FeedForward(NamedTuple):
    norm: Tensor
    gate_up: Linear
    down: Linear


class EncoderLayer(NamedTuple):
    norm: Tensor
    qkv: Linear
    output: Linear
    feed_forward: FeedForward


class DecoderLayer(NamedTuple):
    self_norm: Tensor
    self_value: Linear
    self_output: Linear
    cross_norm: Tensor
    query: Linear
    key: Tensor
    value: Tensor
    output: Linear
    feed_forward: FeedForward


def _norm(states: Tensor, weight: Tensor, eps: float) -> Tensor:
    return rms_norm(states, weight.shape, weight, eps)


def _project(states: Tensor, norm: Tensor, linear: Linear, eps: float) -> Tensor:
    return linear(_norm(states, norm, eps))


def _after_attention(
    states: Tensor, attended: Tensor, output: Linear, block: FeedForward, eps: float
) -> Tensor:
    states = states + output(attended)
    gate, up = _project(states, block.norm, block.gate_up, eps).chunk(2, -1)
    return states + block.down(gelu(gate, approximate="tanh") * up)


def _relative_buckets(length: int, buckets: int, max_distance: int) -> Tensor:
    """T5's bucket of each (query, key): exact when near, logarithmic when far, by direction."""
    offsets = torch.arange(length)[None] - torch.arange(length)[:, None]
    side, exact, distance = buckets // 2, buckets // 4, offsets.abs()
    scaled = (distance.clamp(min=1) / exact).log() / math.log(max_distance / exact) * (side - exact)
    far = (exact + scaled.long()).clamp(max=side - 1)
    return (offsets > 0) * side + torch.where(distance < exact, distance, far)


class MT5:
    """Products run in the working precision; the residual stream stays in float32."""

    def __init__(self, config: Mapping[str, Any], weights: Checkpoint, kernels: Kernels) -> None:
        if config.get("model_type") not in ("mt5", "t5") or "relu" in config["feed_forward_proj"]:
            raise WinnowError(f"{weights.origin} is not an mT5 model")
        self.kernels, self.dtype = kernels, weights.dtype
        self.heads, self.eps = config["num_heads"], config["layer_norm_epsilon"]
        self.max_distance = config.get("relative_attention_max_distance", 128)

        def norm(name: str) -> Tensor:
            return weights.exact(f"{name}.layer_norm.weight")

        def linear(name: str, *parts: str) -> Linear:
            return weights.linear(*(f"{name}.{part}" for part in parts))

        def by_head(name: str) -> Tensor:
            return weights.matrix(f"{name}.weight").unflatten(0, (self.heads, -1))

        def feed_forward(name: str) -> FeedForward:
            dense = f"{name}.DenseReluDense"
            return FeedForward(norm(name), linear(dense, "wi_0", "wi_1"), linear(dense, "wo"))

        self.words = weights.table("shared.weight")
        first = "encoder.block.0.layer.0.SelfAttention"
        self.bucket_bias = weights.matrix(f"{first}.relative_attention_bias.weight")
        self._bias = self.bucket_bias.new_empty(self.heads, 0, 0)
        self.encoder = [
            EncoderLayer(
                norm(f"{name}.0"),
                linear(f"{name}.0.SelfAttention", "q", "k", "v"),
                linear(f"{name}.0.SelfAttention", "o"),
                feed_forward(f"{name}.1"),
            )
            for name in (f"encoder.block.{i}.layer" for i in range(config["num_layers"]))
        ]
        depth = config.get("num_decoder_layers") or config["num_layers"]
        self.decoder = [
            DecoderLayer(
                norm(f"{name}.0"),
                linear(f"{name}.0.SelfAttention", "v"),
                linear(f"{name}.0.SelfAttention", "o"),
                norm(f"{name}.1"),
                linear(f"{name}.1.EncDecAttention", "q"),
                by_head(f"{name}.1.EncDecAttention.k"),
                by_head(f"{name}.1.EncDecAttention.v"),
                linear(f"{name}.1.EncDecAttention", "o"),
                feed_forward(f"{name}.2"),
            )
            for name in (f"decoder.block.{i}.layer" for i in range(depth))
        ]
        self.encoder_norm = weights.exact("encoder.final_layer_norm.weight")
        self.decoder_norm = weights.exact("decoder.final_layer_norm.weight")

    def __call__(self, batch: Packed) -> Tensor:
        """The decoder's final state at its first position."""
        bias = self._position_bias(batch.longest)
        states = self.words[batch.ids].float()
        for layer in self.encoder:
            qkv = self.kernels(_project, states, layer.norm, layer.qkv, self.eps)
            attended = batch.attend(qkv, self.heads, bias, scale=1.0)
            states = self.kernels(
                _after_attention, states, attended, layer.output, layer.feed_forward, self.eps
            )
        return self._decode(_norm(states, self.encoder_norm, self.eps), batch)

    def _position_bias(self, length: int) -> Tensor:
        """One table, of which every length uses a corner."""
        if self._bias.shape[1] < length:
            size = 128 * math.ceil(length / 128)  # rarely rebuilt, and aligned for GPU kernels
            buckets = _relative_buckets(size, len(self.bucket_bias), self.max_distance)
            self._bias = self.bucket_bias.T[:, buckets.to(self.bucket_bias.device)].contiguous()
        return self._bias

    def _decode(self, encoded: Tensor, batch: Packed) -> Tensor:
        offsets = torch.arange(batch.longest, device=encoded.device)
        is_padding = offsets >= batch.lengths[:, None]
        memory = encoded[(batch.starts[:, None] + offsets).masked_fill(is_padding, 0)]
        states = self.words[0].float().expand(len(memory), -1)
        for layer in self.decoder:
            # A lone token attends to itself alone, whatever its query and key.
            value = _project(states, layer.self_norm, layer.self_value, self.eps)
            states = states + layer.self_output(value)
            # With one query, it is far cheaper to carry that through the key and value matrices
            # than to project every encoder state.
            query = _project(states, layer.cross_norm, layer.query, self.eps)
            query = torch.einsum("bhk,hkd->bhd", query.unflatten(1, (self.heads, -1)), layer.key)
            logits = (query.float() @ memory.mT).masked_fill(is_padding[:, None], -math.inf)
            context = (logits.softmax(-1) @ memory).to(self.dtype)
            attended = torch.einsum("bhd,hkd->bhk", context, layer.value).flatten(1)
            states = _after_attention(states, attended, layer.output, layer.feed_forward, self.eps)
        return _norm(states, self.decoder_norm, self.eps)
