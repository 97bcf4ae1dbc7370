"""Running a layer's functions, compiled when that pays and is possible."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class Kernels:
    """All layers of a model share their functions, so each is compiled once, for any length."""

    def __init__(self) -> None:
        self.is_compiling = False
        self.failure: str | None = None  # why a function runs as it is
        self._compiled: dict[Callable[..., Tensor], Callable[..., Tensor]] = {}

    def __call__(self, function: Callable[..., Tensor], *arguments: Any) -> Tensor:
        if not self.is_compiling:
            return function(*arguments)
        try:
            if function not in self._compiled:
                self._compiled[function] = torch.compile(function, dynamic=True)
            return self._compiled[function](*arguments)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # no compiler, no Python headers, a GPU too old for Triton
            logging.getLogger(__name__).warning("Running without compilation: %s", error)
            self.failure = str(error).strip().partition("\n")[0] or type(error).__name__
            self._compiled[function] = function
            return function(*arguments)
