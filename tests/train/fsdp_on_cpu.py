"""The real fine-tuning worker, with FSDP allowed on a CPU. Runs in envs/trl.

Each process prints the bytes of weights that it holds before sharding, and the files that it
unpickles. With KILL_AT set, the first process dies while that checkpoint is being written.
"""

import os
import runpy
import signal
import sys
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DistributedType

WORKERS = Path(os.environ["WORKERS"])
RANK = os.environ["RANK"]
build_state, prepare = AcceleratorState.__init__, Accelerator.prepare
load, save = torch.load, torch.save


def build_sharded_state(state, *arguments, fsdp_plugin=None, **options):
    build_state(state, *arguments, fsdp_plugin=fsdp_plugin, **options)
    if fsdp_plugin:
        state.fsdp_plugin = fsdp_plugin
        state.distributed_type = DistributedType.FSDP
        PartialState._shared_state["distributed_type"] = DistributedType.FSDP


def report(text):
    os.write(1, f"\nrank {RANK} {text}\n".encode())  # in one piece, since the pipe is shared


def prepare_and_report(accelerator, first, *others, **options):
    if isinstance(first, torch.nn.Module):
        report(f"holds {sum(p.nbytes for p in first.parameters() if not p.is_meta)} bytes")
    return prepare(accelerator, first, *others, **options)


def load_and_report(path, *arguments, **options):
    if isinstance(path, str):
        report(f"reads {Path(path).name}")
    return load(path, *arguments, **options)


def save_or_die(value, path, *arguments, **options):
    save(value, path, *arguments, **options)
    if str(path).endswith(f"checkpoint-{os.environ.get('KILL_AT')}/optimizer.bin"):
        os.kill(os.getpid(), signal.SIGKILL)


AcceleratorState.__init__, Accelerator.prepare = build_sharded_state, prepare_and_report
torch.load, torch.save = load_and_report, save_or_die
torch._C._get_accelerator = lambda: torch.device("cpu")  # FSDP's default mesh is on this device
sys.path.insert(0, str(WORKERS))
runpy.run_path(str(WORKERS / "trl_train.py"), run_name="__main__")
