"""Where PyTorch models run, and in which precision."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch

from winnow_mt.errors import WinnowError
from winnow_mt.models.weights import stored_dtype
from winnow_mt.runtime.gpus import DEVICE, Gpu, fault_notice, gpu_fault, visible_gpus, wanted_device
from winnow_mt.runtime.session import MACHINE

NO_CARD = f"PyTorch {torch.__version__} finds no card that it can run on"


def default_device(gpus: Sequence[Gpu] = ()) -> torch.device:
    return next(iter(devices_of(gpus)), torch.device("cpu"))


def devices_of(gpus: Sequence[Gpu]) -> list[torch.device]:
    """PyTorch's names for the cards that were claimed for a model, or else for all usable ones."""
    devices = gpu_devices()
    if not gpus:
        return devices
    if not devices:
        raise _no_gpu(NO_CARD)
    uuids = {gpu.uuid.removeprefix("GPU-").removeprefix("MIG-") for gpu in gpus}
    return [d for d in devices if str(torch.cuda.get_device_properties(d).uuid) in uuids] or devices


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """PyTorch's setting is the whole process's, so it is put back."""
    with MACHINE:
        before = torch.get_num_threads()
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def gpu_count() -> int:
    return len(gpu_devices())


@cache
def gpu_devices() -> list[torch.device]:
    """The cards that PyTorch can compute on. It calls a card available that it has no code for."""
    if wanted_device() == "cpu":
        return []
    fault, devices = gpu_fault(), []
    is_hopeless = fault and not visible_gpus()  # asking would only add PyTorch's own warnings
    if not is_hopeless and torch.cuda.is_available():
        count = torch.cuda.device_count()
        devices = [torch.device("cuda", index) for index in range(count) if _has_kernels(index)]
    if not (devices or fault) and (visible_gpus() or wanted_device() == "cuda"):
        fault = NO_CARD
    if not devices and wanted_device() == "cuda":
        raise _no_gpu(str(fault))
    if fault:
        logging.getLogger(__name__).warning(fault_notice(fault))
    return devices


def _no_gpu(fault: str) -> WinnowError:
    return WinnowError(
        f"this job was given a GPU, but {fault}. `winnow gpu-check` tests a machine, "
        f"and {DEVICE}=cpu allows the CPU"
    )


def _has_kernels(index: int) -> bool:
    built_for = re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))
    major, minor = torch.cuda.get_device_capability(index)
    return 10 * major + minor >= min(map(int, built_for), default=0)


def resolve_dtype(
    precision: str, device: torch.device, model: Path, half: str = "bfloat16"
) -> torch.dtype:
    """For "auto", take `half` if the device has it in hardware, and otherwise float32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        is_fast = half == "float16" or torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # only a model that was released in bfloat16
        is_fast = half == stored_dtype(model) == "bfloat16" and _cpu_has_bfloat16()
    return getattr(torch, half) if is_fast else torch.float32


def _cpu_has_bfloat16() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextmanager
def loading_quietly() -> Iterator[None]:
    """transformers would draw a bar on standard error. Its switch is the whole process's."""
    from transformers.utils.logging import set_tqdm_hook

    def hidden(bar: Any, arguments: Any, settings: Any) -> Any:
        return bar(*arguments, **settings | {"disable": True})

    with MACHINE:
        before = set_tqdm_hook(hidden)
        try:
            yield
        finally:
            set_tqdm_hook(before)
