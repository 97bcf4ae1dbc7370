"""Where PyTorch models run, and in which precision."""

import torch


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def resolve_precision(precision: str, device: torch.device, half: str = "bfloat16") -> str:
    """Turn "auto" into `half` on a GPU that has it in hardware, and into float32 elsewhere."""
    if precision != "auto":
        return precision
    if device.type != "cuda":
        return "float32"
    is_native = half == "float16" or torch.cuda.is_bf16_supported(including_emulation=False)
    return half if is_native else "float32"
