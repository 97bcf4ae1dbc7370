"""Where PyTorch models run, and in which precision."""

import logging
import re
from functools import cache
from pathlib import Path

import torch

from winnow_mt.errors import WinnowError
from winnow_mt.gpus import DEVICE, fault_notice, gpu_fault, visible_gpus, wanted_device
from winnow_mt.weights import stored_dtype


def default_device() -> torch.device:
    devices = gpu_devices()
    return devices[0] if devices else torch.device("cpu")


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
        fault = f"PyTorch {torch.__version__} finds no card that it can run on"
    if not devices and wanted_device() == "cuda":
        raise WinnowError(
            f"this job was given a GPU, but {fault}. `winnow gpu-check` tests a machine, "
            f"and {DEVICE}=cpu allows the CPU"
        )
    if fault:
        logging.getLogger(__name__).warning(fault_notice(fault))
    return devices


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
