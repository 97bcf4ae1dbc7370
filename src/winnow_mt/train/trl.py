"""Supervised fine-tuning with trl, on one process a GPU."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.worker import KEEP_FREED_MEMORY
from winnow_mt.train.runs import Run, output_of

POINT = "winnow-point "  # starts a line of the learning curve


def _largest_divisor(number: int, limit: int) -> int:
    return max(divisor for divisor in range(1, limit + 1) if number % divisor == 0)


def batch_layout(batch: int, device_batch: int, processes: int) -> tuple[int, int, int]:
    """Processes, examples a step and steps an update, whose product is exactly `batch`."""
    processes = _largest_divisor(batch, processes)
    size = _largest_divisor(batch // processes, device_batch)
    return processes, size, batch // processes // size


def arguments(
    settings: Mapping[str, Any], layout: tuple[int, int, int], has_gpu: bool
) -> dict[str, Any]:
    """The options of trl's SFTConfig, but for its folder."""
    processes, size, steps = layout
    options = {
        "learning_rate": settings["learning_rate"],
        "lr_scheduler_type": "inverse_sqrt",
        "warmup_steps": settings["warmup"],
        "weight_decay": settings["weight_decay"],
        "num_train_epochs": settings["epochs"],
        "seed": settings["seed"],
        "per_device_train_batch_size": size,
        "per_device_eval_batch_size": size,
        "gradient_accumulation_steps": steps,
        "padding_free": True,
        "max_length": None,
        "dataset_kwargs": {"skip_prepare_dataset": True},
        "use_cpu": not has_gpu,
        "bf16": has_gpu and settings["precision"] == "bfloat16",
        "gradient_checkpointing": has_gpu,
        "ddp_find_unused_parameters": False,
        "eval_strategy": "steps",
        "eval_steps": settings["save_every"],
        "logging_steps": settings["save_every"],
        "save_steps": settings["save_every"],
        "disable_tqdm": True,
        "report_to": "none",
    }
    if has_gpu and processes > 1 and not settings["lora"]:
        # Weights, gradients and Adam's moments in float32 are 16 bytes a parameter: 27 GB a card
        # for 7B on four.
        sharding = {"activation_checkpointing": True, "cpu_ram_efficient_loading": True}
        options |= {"fsdp": True, "fsdp_config": sharding, "gradient_checkpointing": False}
    return options | settings["arguments"]


def train(run: Run, python: Path, job: Mapping[str, Any], processes: int, threads: int) -> None:
    """Leave the model in the run's folder, starting from its last checkpoint if any."""
    command: list[object] = [python]
    if processes > 1:
        command += ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        command += [f"--nproc-per-node={processes}"]
    command += [WORKFLOW / "workers/trl_train.py", json.dumps({**job, "run": str(run.folder)})]
    variables = {"OMP_NUM_THREADS": str(max(1, threads // processes)), "HF_HUB_OFFLINE": "1"}
    variables |= KEEP_FREED_MEMORY
    if any(run.folder.glob("checkpoint-*/complete")):
        print(f"{run.name}: resuming from its last checkpoint", flush=True)
    with output_of("fine-tuning", command, variables) as lines:
        for line in lines:
            if POINT in line:
                point = json.JSONDecoder().raw_decode(line.partition(POINT)[2])[0]
                if not math.isfinite(point["loss"]):
                    raise WinnowError("the training diverged: lower learning_rate")
                run.record(point)
