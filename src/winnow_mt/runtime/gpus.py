"""This machine's GPUs, and which of them Winnow can use. Asking torch would take seconds."""

import ctypes
import os
import runpy
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from winnow_mt.errors import WinnowError

VISIBLE = "CUDA_VISIBLE_DEVICES"
DEVICE = "WINNOW_DEVICE"  # cpu ignores all GPUs; cuda fails without one
LOCKED_CUDA = 13  # that of the PyTorch in every lock file
# For each release of CUDA: the oldest driver, and the lowest compute capability.
OLDEST = {12: (525, 5.0), 13: (580, 7.5)}
# vLLM takes about 90% of a card, and needs room for its cache beside the weights.
USABLE_SHARE, HEADROOM = 0.9, 1.1


class Gpu(NamedTuple):
    name: str  # in CUDA_VISIBLE_DEVICES
    uuid: str
    gigabytes: float = 0  # in GiB, as cards are sold; 0 if unknown
    model: str = "a GPU"
    driver: int | None = None
    capability: float | None = None

    def fault(self, cuda: int) -> str | None:
        """Why this card cannot run what was built for that release of CUDA."""
        driver, capability = OLDEST.get(cuda, OLDEST[LOCKED_CUDA])
        if self.capability and self.capability < capability:
            return (
                f"{self.model} has compute capability {self.capability}, "
                f"and CUDA {cuda} needs {capability}"
            )
        if self.driver and self.driver < driver and _newest_cuda() < cuda:
            return f"the NVIDIA driver is release {self.driver}, and CUDA {cuda} needs {driver}"
        return None


def wanted_device() -> str | None:
    if (device := os.environ.get(DEVICE, "").lower()) not in ("", "cpu", "cuda"):
        raise WinnowError(f"{DEVICE} must be cpu or cuda, not '{device}'")
    return device or None


def visible_gpus() -> tuple[Gpu, ...]:
    """The cards that this process may use. One that cannot run PyTorch counts as absent."""
    return tuple(gpu for gpu in _offered_gpus() if not _torch_fault(gpu))


def gpu_fault() -> str | None:
    """Why a card of this machine counts as absent, if one does."""
    return next(filter(None, map(_torch_fault, _offered_gpus())), None)


def fault_notice(fault: str) -> str:
    return f"Ignoring a GPU: {fault}. Set {DEVICE}=cpu to use the CPU without this message."


def exposing(gpus: Sequence[Gpu]) -> dict[str, str]:
    """The environment variables with which a process sees these cards alone."""
    variables = {VISIBLE: ",".join(gpu.name for gpu in gpus)}
    if VISIBLE not in os.environ:  # the numbers are nvidia-smi's, where CUDA's go by speed
        variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    return variables


def cuda_index(gpu: Gpu) -> int:
    """The number by which CUDA knows a card in this process, if the machine's cards are alike."""
    return _offered_gpus().index(gpu)


def hiding_unusable() -> dict[str, str]:
    """The environment variables for a process that would take any card that it sees."""
    return exposing(visible_gpus()) if wanted_device() == "cpu" or gpu_fault() else {}


def cards_needed(weights: float, card: float) -> float:
    """The cards that a generator needs, as a fraction. Both sizes are in gigabytes."""
    return HEADROOM * weights / (USABLE_SHARE * card) if card else 0


def too_small(model: object, advice: str, gpus: Sequence[Gpu] = ()) -> WinnowError:
    """The error for a model that does not fit, with the cards as they really are."""
    gpus = gpus or visible_gpus()
    cards = f"{len(gpus)} x {gpus[0].model} of {gpus[0].gigabytes:.0f} GB" if gpus else "its device"
    return WinnowError(f"{model} does not fit in the memory of {cards}: {advice}")


@contextmanager
def fitting(model: object, advice: str) -> Iterator[None]:
    """Report a full GPU in plain words. PyTorch and CTranslate2 both raise a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if type(error).__name__ == "OutOfMemoryError" or "out of memory" in str(error):
            raise too_small(model, advice) from error
        raise


def _offered_gpus() -> list[Gpu]:
    """The cards that the environment leaves to this process, usable or not."""
    if wanted_device() == "cpu" or os.environ.get(VISIBLE) == "":
        return []
    gpus = _installed_gpus()
    if VISIBLE not in os.environ or not gpus:
        return list(gpus)
    found = []
    for name in map(str.strip, os.environ[VISIBLE].split(",")):
        if name.startswith("MIG-"):  # a slice, which nvidia-smi's query does not list
            found.append(Gpu(name, name, driver=gpus[0].driver))
        elif match := [gpu for gpu in gpus if gpu.name == name or gpu.uuid.startswith(name)]:
            found.append(match[0]._replace(name=name))
        else:  # as CUDA does, ignore the rest after an invalid name
            break
    return found


@cache
def _installed_gpus() -> tuple[Gpu, ...]:
    if not shutil.which("nvidia-smi"):
        return ()
    fields = ["index", "uuid", "memory.total", "name", "driver_version"]
    # Old drivers know no compute_cap, and refuse the whole query.
    rows = _query([*fields, "compute_cap"]) or _query(fields)
    return tuple(
        Gpu(
            name=row["index"],
            uuid=row["uuid"],
            gigabytes=_number(row["memory.total"]) / 1024,
            model=row.get("name", "a GPU"),
            driver=int(_number(row.get("driver_version", "").partition(".")[0])) or None,
            capability=_number(row.get("compute_cap", "")) or None,
        )
        for row in rows
    )


def _query(fields: list[str]) -> list[dict[str, str]]:
    command = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    rows = [dict(zip(fields, line.split(", "), strict=False)) for line in lines]
    return [row for row in rows if row["index"].isdigit() and "memory.total" in row]


def _number(text: str) -> float:
    """nvidia-smi writes [N/A] for what it does not know."""
    return float(text) if text[:1].isdigit() else 0


def _torch_fault(gpu: Gpu) -> str | None:
    cuda = _torch_cuda()
    return gpu.fault(cuda) if cuda else "the installed PyTorch was built without CUDA"


@cache
def _torch_cuda() -> int | None:
    """The release of CUDA that the installed PyTorch was built for."""
    package = find_spec("torch")
    assert package is not None
    release = runpy.run_path(str(Path(str(package.origin)).with_name("version.py")))["cuda"]
    return int(release.partition(".")[0]) if release else None


@cache
def _newest_cuda() -> int:
    """The release that the driver's library runs, which NVIDIA's cuda-compat package raises."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000
