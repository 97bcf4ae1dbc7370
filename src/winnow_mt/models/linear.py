"""Matrix products, by the fastest library of the device."""

import logging
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

PACKED_FOR_ROWS = 2048  # a hint for oneDNN's layout; any number of rows works


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor | None

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor | None = None) -> "Linear":
        """On x86, lay the weight out for oneDNN, as TorchInductor does. PyTorch's default, MKL,
        repacks it for every product and leaves AVX-512 unused on AMD, at half the speed."""
        if weight.is_cpu and _has_onednn(weight.dtype):
            return cls(torch.ops.mkldnn._reorder_linear_weight(weight, PACKED_FOR_ROWS), bias)
        return cls(weight, bias)

    def __call__(self, states: Tensor) -> Tensor:
        states = states.to(self.weight.dtype)
        if self.weight.is_mkldnn:
            return torch.ops.mkldnn._linear_pointwise(states, *self, "none", [], "")
        return linear(states, self.weight, self.bias)


def _has_onednn(dtype: torch.dtype) -> bool:
    is_on = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    if not is_on or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    return dtype in (torch.float32, torch.bfloat16) and _onednn_works(dtype)


@cache
def _onednn_works(dtype: torch.dtype) -> bool:
    """These operations are private, so any release of PyTorch may drop or change them."""
    states, weight = torch.arange(24.0).view(2, 3, 4).to(dtype)
    try:
        if dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            return False
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, PACKED_FOR_ROWS)
        return torch.allclose(Linear(packed, None)(states), linear(states, weight), rtol=0.01)
    except (AttributeError, RuntimeError, TypeError) as error:
        logging.getLogger(__name__).warning("Running without oneDNN's layout: %s", error)
        return False
