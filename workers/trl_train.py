"""Fine-tunes a causal language model on tokenised examples. Its argument is the job, as JSON."""

import json
import os
import shutil
import sys
import traceback
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from accelerate.utils import broadcast_object_list
from datasets import Dataset
from peft import LoraConfig
from transformers import (
    AttentionInterface,
    AttentionMaskInterface,
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    TrainerCallback,
)
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from trl import SFTConfig, SFTTrainer

from channel import exit_with_parent


class Recorder(TrainerCallback):  # type: ignore[misc]
    """Prints the learning curve, and lets each complete checkpoint replace the earlier ones."""

    def on_evaluate(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.is_world_process_zero:
            point = {"update": state.global_step, "loss": round(more["metrics"]["eval_loss"], 4)}
            if losses := [entry["loss"] for entry in state.log_history if "loss" in entry]:
                point["training_loss"] = round(losses[-1], 4)
            print(f"winnow-point {json.dumps(point)}", flush=True)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        args.distributed_state.wait_for_everyone()
        if not state.is_world_process_zero:
            return
        newest = Path(args.output_dir, f"checkpoint-{state.global_step}")
        mark_complete(newest)
        if args.save_total_limit is None:  # otherwise the trainer deletes them
            for folder in Path(args.output_dir).glob("checkpoint-*"):
                if folder != newest and str(folder) != state.best_model_checkpoint:
                    (folder / "complete").unlink(missing_ok=True)
                    shutil.rmtree(folder, ignore_errors=True)


def mark_complete(checkpoint: Path) -> None:
    """Flush its files first, or a crash of the machine could ruin the only checkpoint."""
    for path in checkpoint.rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    (checkpoint / "complete").touch()


class Trainer(SFTTrainer):  # type: ignore[misc]
    """Writes a checkpoint's weights once: FSDP resumes from a file of its own, not the hub's."""

    def save_model(self, *arguments: Any, **options: Any) -> None:
        if not self.is_fsdp_enabled or self.args.save_only_model:
            super().save_model(*arguments, **options)


def attend_by_example(
    module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
) -> Any:
    """Attention over a whole row costs the square of its length, nearly all of it masked."""
    if mask is None or "cu_seq_lens_q" not in options:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    edges = sorted(set(options["cu_seq_lens_q"].tolist()))
    sizes = [end - start for start, end in pairwise(edges)]
    masks = (mask[..., start:end, start:end].contiguous() for start, end in pairwise(edges))
    examples = zip(*(states.split(sizes, 2) for states in (query, key, value)), masks, strict=True)
    return torch.cat([sdpa_attention_forward(module, *e, **options)[0] for e in examples], 1), None


AttentionInterface.register("by_example", attend_by_example)
AttentionMaskInterface.register("by_example", sdpa_mask)


@torch.no_grad()
def require_separate_examples(model: Any) -> None:
    """Examples stand end to end, and only their positions tell the model where one starts."""
    ids, positions = torch.tensor([[5, 6, 7, 8], [9, 4, 7, 8]]), torch.tensor([[0, 1, 0, 1]])
    first, second = (
        model(input_ids=row[None], position_ids=positions, use_cache=False).logits[0, 2:]
        for row in ids
    )
    if not torch.allclose(first, second, atol=1e-3):
        raise ValueError(f"{model.config.model_type} models would attend across examples")


def load_checked(base: str, dtype: torch.dtype) -> Any:
    """The base model in main memory, unless it lacks weights or cannot keep examples apart."""
    model, report = AutoModelForCausalLM.from_pretrained(
        base, dtype=dtype, attn_implementation="by_example", output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"{base} lacks {len(missing)} weights, such as {missing[0]}")
    require_separate_examples(model)
    return model


def load_replica(base: str, dtype: torch.dtype, options: Any) -> Any:
    """The base model for a process other than the first, with no weights in main memory."""
    settings = {"dtype": dtype, "attn_implementation": "by_example"}
    sharding = options.fsdp_plugin_args or {}
    if not sharding.get("cpu_ram_efficient_loading"):
        return AutoModelForCausalLM.from_pretrained(base, device_map=options.device, **settings)
    # FSDP sends the first process's weights, yet from_pretrained would read them here too. It
    # does not send buffers such as the rotary frequencies, so those must be real.
    with init_empty_weights(include_buffers=False):
        model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(base), **settings)
    model.tie_weights()
    return model


def load_model(base: str, dtype: torch.dtype, options: Any) -> Any:
    """All processes report a faulty base model, or the last error would be a lost connection."""
    model, fault = None, None
    if options.process_index == 0:
        try:
            model = load_checked(base, dtype)
        except Exception as error:
            traceback.print_exc()
            fault = str(error) or type(error).__name__
    [fault] = broadcast_object_list([fault])
    if fault:
        raise ValueError(fault)
    return model if options.process_index == 0 else load_replica(base, dtype, options)


def build_trainer(job: dict[str, Any], run: Path) -> Any:
    options = SFTConfig(output_dir=str(run), **job["arguments"])
    torch.manual_seed(options.seed)  # for LoRA's initial weights
    # Updates of 2e-5 would vanish in bfloat16 weights, so only frozen ones may be that.
    dtype = torch.bfloat16 if job["lora"] and options.bf16 else torch.float32
    model = load_model(job["base"], dtype, options)
    adapter = job["lora"] and LoraConfig(
        r=job["lora"],
        lora_alpha=2 * job["lora"],
        target_modules="all-linear",
        task_type="CAUSAL_LM",
    )
    train, valid = (
        Dataset.from_parquet(f"{job['examples']}/{split}.parquet", cache_dir=str(run / "datasets"))
        for split in ("train", "valid")
    )
    return Trainer(
        model,
        options,
        train_dataset=train,
        eval_dataset=valid,
        processing_class=AutoTokenizer.from_pretrained(job["base"]),
        peft_config=adapter or None,
        callbacks=[Recorder()],
    )


def main(job: dict[str, Any]) -> None:
    run = Path(job["run"])
    trainer = build_trainer(job, run)
    complete = [marker.parent for marker in run.glob("checkpoint-*/complete")]
    last = max(complete, key=lambda folder: int(folder.name.partition("-")[2]), default=None)
    trainer.args.eval_on_start = last is None
    trainer.train(resume_from_checkpoint=last and str(last))

    # With FSDP, every process takes part in gathering the weights.
    weights = None if job["lora"] else trainer.accelerator.get_state_dict(trainer.model)
    if trainer.is_world_process_zero():
        model = trainer.model.merge_and_unload() if job["lora"] else trainer.model
        dtype = torch.bfloat16 if trainer.args.bf16 else torch.float32
        model = trainer.accelerator.unwrap_model(model)
        # Gathering or converting a tied weight makes a copy, which would be saved too.
        weights = {
            key: value.to(dtype)
            for key, value in (weights or model.state_dict()).items()
            if key not in model.all_tied_weights_keys
        }
        model.save_pretrained(run / "model", state_dict=weights)
    trainer.accelerator.end_training()
    # Freeing the model can hang: Gloo's destructor holds the GIL, and waits for a thread that
    # needs it. The output is unbuffered and every file is closed, so nothing is lost.
    os._exit(0)


if __name__ == "__main__":
    exit_with_parent()
    main(json.loads(sys.argv[1]))
