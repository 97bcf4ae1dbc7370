"""Running the checks, each in a process of its own: an error in CUDA spoils the rest of one."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from winnow_mt.errors import WinnowError
from winnow_mt.gpu_check import CHECKS
from winnow_mt.runtime.gpus import DEVICE, gpu_fault, visible_gpus, wanted_device

TOTAL_SECONDS = 580
RESERVED_SECONDS = 15  # for each later check, so that one that hangs cannot take all the time
SKIPPED_STATUS = 77


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("winnow gpu-check", description="Test and time this GPU.")
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)}; by default, all")
    parser.add_argument("--cpu", action="store_true", help="run them at tiny sizes on the CPU")
    parser.add_argument(
        "--install", action="store_true", help="first install the environments that they need"
    )
    parser.add_argument("--seconds", type=float, default=TOTAL_SECONDS, help="the time limit")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.checks if name not in CHECKS]:
        parser.error(f"unknown check '{unknown[0]}': choose from {', '.join(CHECKS)}")
    names = options.checks or list(CHECKS)
    try:
        if not options.cpu:
            _require_gpu()
        if options.install:
            from winnow_mt.gpu_check.trial import install_environments

            install_environments(names, on_gpu=not options.cpu)
    except WinnowError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1

    print("All models have random weights, and all texts are random tokens.", flush=True)
    started, logs = time.monotonic(), Path(tempfile.mkdtemp(prefix="winnow-gpu-check-"))
    outcomes: Counter[str] = Counter()
    for done, name in enumerate(names, 1):
        print(f"\n{name}", flush=True)
        begun = time.monotonic()
        left = options.seconds - (begun - started)
        limit = max(left - RESERVED_SECONDS * (len(names) - done), left / (len(names) - done + 1))
        outcome = _run(name, "cpu" if options.cpu else "cuda", limit, logs / f"{name}.log")
        print(f"  {outcome}, in {time.monotonic() - begun:.0f} s", flush=True)
        outcomes[outcome] += 1
    counts = ", ".join(f"{outcomes[key]} {key}" for key in ("passed", "failed", "skipped"))
    print(f"\nChecks: {counts}, in {time.monotonic() - started:.0f} s. The logs are in {logs}")
    return 1 if outcomes["failed"] else 0


def _require_gpu() -> None:
    if visible_gpus():
        return
    if wanted_device() == "cpu":
        raise WinnowError(f"{DEVICE} is cpu: unset it to check the GPU")
    if fault := gpu_fault():
        raise WinnowError(f"this GPU cannot be used: {fault}")
    import torch  # nvidia-smi may be missing, as in some containers

    if not torch.cuda.is_available():
        raise WinnowError("this machine shows no NVIDIA GPU; --cpu runs the checks without one")


def _run(name: str, device: str, seconds: float, log: Path) -> str:
    """A check prints its findings, and the libraries' noise goes to its log."""
    with tempfile.TemporaryDirectory() as folder, log.open("w") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "winnow_mt.gpu_check.trial", name, folder],
            env={**os.environ, DEVICE: device, "HF_HUB_OFFLINE": "1"},
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(max(seconds, 0))
        except subprocess.TimeoutExpired:
            print(f"  Out of time. To give it all: winnow gpu-check {name}")
            return "failed"
        finally:
            with suppress(ProcessLookupError):  # with its workers, which may hold the GPU
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if status < 0:
        print(f"  It died of {signal.Signals(-status).name}; see {log}")
    return {0: "passed", SKIPPED_STATUS: "skipped"}.get(status, "failed")
