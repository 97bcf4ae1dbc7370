"""The card itself: what it is, and its rate of matrix products."""

import sys
import time
from pathlib import Path

import torch

from winnow_mt.gpu_check.trial import Trial, require
from winnow_mt.models.linear import Linear
from winnow_mt.runtime.environments import compiler_problems
from winnow_mt.runtime.gpus import visible_gpus


def check_card(trial: Trial) -> None:
    trial.say(f"PyTorch {torch.__version__}, on {trial.device}")
    for gpu in visible_gpus():
        trial.say(
            f"{gpu.model}: {gpu.gigabytes:.0f} GB, compute capability {gpu.capability}, "
            f"driver {gpu.driver}"
        )
    for problem in compiler_problems("Compiling", Path(sys.executable)):
        trial.say(problem)

    states = torch.randn(64, 64)
    product = (states.to(trial.device) @ states.to(trial.device)).cpu()
    require(torch.allclose(product, states @ states, atol=1e-3), "a matrix product is wrong")
    for dtype in (torch.float32, torch.float16) if trial.on_gpu else (torch.float32,):
        trial.say(f"Products in {dtype}: {peak_flops(trial.device, dtype) / 1e12:.2f} TFLOP/s")


def peak_flops(device: torch.device, dtype: torch.dtype) -> float:
    size = 8192 if device.type == "cuda" else 2048
    states = torch.randn(size, size, device=device, dtype=dtype)
    product, times = Linear.of(torch.randn_like(states)), []
    for _ in range(12):
        started = time.perf_counter()
        product(states)[0, 0].item()
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times)
