"""Gemma 2 on packed batches in which a shared prefix is computed once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, rms_norm

from winnow_mt.errors import WinnowError
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.models.kernels import Kernels
from winnow_mt.models.linear import Linear
from winnow_mt.models.packing import Packed
from winnow_mt.models.tokens import Tokens

# Fused attention kernels omit Gemma 2's soft-capping, so logits are formed in padded tiles.
TILE_AREA = {"cpu": 2**16, "cuda": 2**22}  # query-key pairs
TILE_PADDING = 1.5


class Layer(NamedTuple):
    input_norm: Tensor
    qkv: Linear
    output: Linear
    attention_norm: Tensor
    mlp_input_norm: Tensor
    gate_up: Linear
    down: Linear
    mlp_norm: Tensor


class Shape(NamedTuple):
    heads: int
    kv_heads: int
    eps: float
    scale: float
    softcap: float


class Run(NamedTuple):
    """Where a run of tokens, and the prefix that it continues, lie in a packed batch."""

    length: int
    prefix_length: int
    start: int
    prefix_start: int


class Tile(NamedTuple):
    queries: Tensor  # [runs, queries]: token indices; padding repeats the last
    keys: Tensor  # [runs, keys]
    mask: Tensor  # [runs, queries, keys]: 0, or minus infinity


def _norm(states: Tensor, weight: Tensor, eps: float) -> Tensor:
    return rms_norm(states.float(), weight.shape, 1 + weight, eps)


def _before_attention(
    states: Tensor, cos: Tensor, sin: Tensor, layer: Layer, shape: Shape
) -> Tensor:
    """Queries, keys and values as [tokens, heads of all three, head size]."""
    normed = _norm(states, layer.input_norm, shape.eps)
    qkv = layer.qkv(normed).unflatten(1, (shape.heads + 2 * shape.kv_heads, -1))
    first, second = qkv[:, : -shape.kv_heads].chunk(2, -1)
    rotated = torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
    return torch.cat([rotated.to(qkv.dtype), qkv[:, -shape.kv_heads :]], 1)


def _attend(qkv: Tensor, tile: Tile, shape: Shape) -> Tensor:
    """A tile's attention, as [runs, queries, width]."""
    query = qkv[:, : shape.heads][tile.queries].unflatten(2, (shape.kv_heads, -1))
    key, value = qkv[:, shape.heads :][tile.keys].chunk(2, 2)
    logits = torch.einsum("sqhgd,skhd->shgqk", query, key).float()
    # cap * tanh(x / cap) is 2 cap * sigmoid(2 x / cap) less a constant, which softmax ignores.
    # On some CPUs sigmoid is ten times as fast as tanh.
    capped = logits.mul_(2 * shape.scale / shape.softcap).sigmoid_()
    weights = torch.add(tile.mask[:, None, None], capped, alpha=2 * shape.softcap).softmax(-1)
    return torch.einsum("shgqk,skhd->sqhgd", weights.to(qkv.dtype), value).flatten(2)


def _after_attention(states: Tensor, attended: Tensor, layer: Layer, eps: float) -> Tensor:
    states = states + _norm(layer.output(attended), layer.attention_norm, eps)
    gate, up = layer.gate_up(_norm(states, layer.mlp_input_norm, eps)).chunk(2, -1)
    output = layer.down(gelu(gate, approximate="tanh") * up)
    return states + _norm(output, layer.mlp_norm, eps)


def _tiles(runs: list[Run], device: torch.device) -> Iterator[Tile]:
    """Group runs of similar size."""
    group: list[Run] = []
    area = width = 0
    for run in sorted(runs):
        keys = run.prefix_length + run.length
        area, width = area + run.length * keys, max(width, keys)
        padded = (len(group) + 1) * run.length * width
        if group and padded > min(TILE_AREA[device.type], TILE_PADDING * area):
            yield _tile(group, device)
            group, area, width = [], run.length * keys, keys
        group.append(run)
    yield _tile(group, device)


def _tile(runs: list[Run], device: torch.device) -> Tile:
    length, prefix_length, start, prefix_start = torch.tensor(runs).T[:, :, None]
    rows = torch.arange(int(length.max())).minimum(length - 1)
    columns = torch.arange(int((prefix_length + length).max()))
    offsets = (columns - prefix_length).minimum(length - 1)
    keys = torch.where(columns < prefix_length, prefix_start + columns, start + offsets)
    is_hidden = columns.to(device) > (prefix_length + rows).to(device)[:, :, None]
    return Tile((start + rows).to(device), keys.to(device), torch.where(is_hidden, -math.inf, 0.0))


class Gemma2:
    """Inputs must be within the sliding window, where all layers attend alike."""

    def __init__(self, config: Mapping[str, Any], weights: Checkpoint, kernels: Kernels) -> None:
        if config.get("model_type") != "gemma2":
            raise WinnowError(f"{weights.origin} is not a Gemma 2 model")
        self.kernels, self.device = kernels, weights.device
        self.shape = Shape(
            config["num_attention_heads"],
            config["num_key_value_heads"],
            config["rms_norm_eps"],
            config["query_pre_attn_scalar"] ** -0.5,
            config["attn_logit_softcapping"],
        )
        theta = (config.get("rope_parameters") or config)["rope_theta"]
        exponents = torch.arange(0, config["head_dim"], 2, device=self.device) / config["head_dim"]
        self.frequencies = 1 / theta**exponents
        self.words = weights.table("model.embed_tokens.weight")
        # Rounded to the working precision, as in training.
        self.word_scale = torch.tensor(config["hidden_size"] ** 0.5, dtype=weights.dtype).item()
        self.layers = [
            Layer(
                weights.exact(f"{name}.input_layernorm.weight"),
                weights.linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv")),
                weights.linear(f"{name}.self_attn.o_proj"),
                weights.exact(f"{name}.post_attention_layernorm.weight"),
                weights.exact(f"{name}.pre_feedforward_layernorm.weight"),
                weights.linear(f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj"),
                weights.linear(f"{name}.mlp.down_proj"),
                weights.exact(f"{name}.post_feedforward_layernorm.weight"),
            )
            for name in (f"model.layers.{index}" for index in range(config["num_hidden_layers"]))
        ]
        self.final_norm = weights.exact("model.norm.weight")

    def __call__(self, batch: Sequence[Tokens]) -> Tensor:
        """The final state of each input's last token."""
        sequences: list[tuple[int, ...]] = []
        runs: list[Run] = []
        ends: list[int] = []
        size = 0
        for prefix, inputs in groupby(batch, lambda tokens: tokens.prefix):
            prefix_start = size
            if prefix:
                sequences.append(prefix)
                runs.append(Run(len(prefix), 0, size, size))
                size += len(prefix)
            for tokens in inputs:
                sequences.append(tokens.ids)
                runs.append(Run(len(tokens.ids), len(prefix), size, prefix_start))
                size += len(tokens.ids)
                ends.append(size - 1)

        packed = Packed(sequences, self.device)
        tiles = list(_tiles(runs, self.device))
        last = torch.tensor(ends, device=self.device)
        offsets = torch.tensor([run.prefix_length for run in runs], device=self.device)
        positions = packed.positions + offsets.repeat_interleave(packed.lengths, output_size=size)
        angles = positions[:, None, None] * self.frequencies
        cos, sin = angles.cos(), angles.sin()

        states = self.words[packed.ids].float() * self.word_scale
        for layer in self.layers:
            qkv = self.kernels(_before_attention, states, cos, sin, layer, self.shape)
            attended = qkv.new_empty(size, self.shape.heads * qkv.shape[2])
            for tile in tiles:
                # Padding rows repeat their run's last, so it is no matter which is written.
                attended[tile.queries] = self.kernels(_attend, qkv, tile, self.shape)
            if layer is self.layers[-1]:
                states, attended = states[last], attended[last]
            states = self.kernels(_after_attention, states, attended, layer, self.shape.eps)
        return _norm(states, self.final_norm, self.shape.eps)
