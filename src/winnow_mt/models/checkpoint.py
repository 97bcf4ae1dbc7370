"""Reading weights from a model's folder, strictly: none is ever made up."""

import pickle
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from winnow_mt.errors import WinnowError
from winnow_mt.models.linear import Linear


def read_pickle(path: Path) -> dict[str, Any]:
    """Load tensors and plain data, without running code from the file."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (FileNotFoundError, pickle.UnpicklingError, RuntimeError) as error:
        raise WinnowError(f"cannot read the weights in {path}: {error}") from error


def read_tensors(folder: Path) -> dict[str, Callable[[], Tensor]]:
    """A loader for each tensor of a folder in the hub's layout, sharded or not."""
    loaders: dict[str, Callable[[], Tensor]] = {}
    for path in sorted(folder.glob("model*.safetensors")):
        try:
            file = safe_open(path, "pt")
        except SafetensorError as error:
            raise WinnowError(f"cannot read the weights in {path}: {error}") from error
        loaders |= {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118
    if not loaders:
        for path in sorted(folder.glob("pytorch_model*.bin")):
            loaders |= as_loaders(read_pickle(path))
    return loaders


def as_loaders(tensors: Mapping[str, Tensor]) -> dict[str, Callable[[], Tensor]]:
    return {name: tensor.detach for name, tensor in tensors.items()}


class Checkpoint:
    """Hands out a model's weights on its device, one at a time so that no second copy is held."""

    def __init__(
        self,
        origin: Path,
        loaders: Mapping[str, Callable[[], Tensor]],
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self.origin, self.loaders, self.device, self.dtype = origin, loaders, device, dtype

    def __contains__(self, name: str) -> bool:
        return name in self.loaders

    def stored(self, name: str) -> Tensor:
        """A tensor as it is in the file. On the CPU, only the rows that are used are ever read."""
        if name not in self.loaders:
            raise WinnowError(f"{self.origin} lacks the weight {name}, which its config calls for")
        return self.loaders[name]()

    def table(self, name: str) -> Tensor:
        """An embedding table, which needs no conversion as a whole."""
        return self.stored(name).to(self.device)

    def matrix(self, *names: str) -> Tensor:
        """Weights in the working precision, stacked."""
        tensors = [self.stored(name).to(self.device).to(self.dtype) for name in names]
        return _constant(torch.cat(tensors) if len(tensors) > 1 else tensors[0])

    def linear(self, *names: str, bias: bool = False) -> Linear:
        """The modules `names`, as one product."""
        weight = self.matrix(*(f"{name}.weight" for name in names))
        return Linear.of(weight, self.matrix(*(f"{name}.bias" for name in names)) if bias else None)

    def exact(self, name: str) -> Tensor:
        """Weights in float32, for norms and heads."""
        return _constant(self.stored(name).to(self.device, torch.float32))


def _constant(tensor: Tensor) -> Tensor:
    return torch.nn.Parameter(tensor, requires_grad=False)  # torch.compile fixes its shape
