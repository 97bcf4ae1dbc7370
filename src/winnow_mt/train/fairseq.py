"""Training a multilingual Transformer with fairseq-train."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.worker import KEEP_FREED_MEMORY
from winnow_mt.train.runs import Point, Run, output_of

NEVER = 10**9
# Its checkpoints hold a Namespace. They are this workflow's own.
VARIABLES = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
FIXED = """
    --task translation_multi_simple_epoch --encoder-langtok src --decoder-langtok
    --arch transformer_vaswani_wmt_en_de_big --encoder-normalize-before --decoder-normalize-before
    --layernorm-embedding --share-all-embeddings --criterion label_smoothed_cross_entropy
    --optimizer adam --adam-betas (0.9,0.98) --adam-eps 1e-06 --weight-decay 0.0
    --lr-scheduler inverse_sqrt --sampling-method temperature --best-checkpoint-metric ppl
    --no-epoch-checkpoints --keep-interval-updates 1 --log-format json --ddp-backend legacy_ddp
"""
BEST, LAST = "checkpoint_best.pt", "checkpoint_last.pt"


def tag(code: str) -> str:
    """A language's name in fairseq, which divides a pair at the hyphen."""
    return code.replace("-", "_")


def batch_layout(batch_tokens: int, device_tokens: int, processes: int) -> dict[str, int]:
    """The same tokens an update, on any number of devices."""
    steps = math.ceil(batch_tokens / (processes * device_tokens))
    size = batch_tokens // (processes * steps)
    return {"distributed-world-size": processes, "update-freq": steps, "max-tokens": size}


def arguments(
    settings: Mapping[str, Any], data: Mapping[str, Any], layout: Mapping[str, int], has_gpu: bool
) -> list[str]:
    """The options of fairseq-train, but for its folders."""
    epochs = 1 if settings["validate_epochs"] else NEVER
    options = {
        "langs": ",".join(map(tag, data["languages"])),
        "lang-pairs": ",".join(
            f"{tag(d['source'])}-{tag(d['target'])}" for d in data["directions"]
        ),
        "dropout": settings["dropout"],
        "attention-dropout": settings["attention_dropout"],
        "label-smoothing": settings["label_smoothing"],
        "lr": settings["learning_rate"],
        "warmup-updates": settings["warmup"],
        "sampling-temperature": settings["sampling_temperature"],
        "max-update": settings["max_updates"] or 0,
        "patience": settings["patience"],
        "seed": settings["seed"],
        "save-interval": epochs,
        "validate-interval": epochs,
        "save-interval-updates": settings["save_every"],
        "validate-interval-updates": settings["save_every"],
        "log-interval": math.gcd(100, settings["save_every"]),
        "max-source-positions": settings["max_length"],
        "max-target-positions": settings["max_length"],
        "num-workers": 4 if has_gpu else 0,
        **layout,
    }
    for side in ("encoder", "decoder"):
        options[f"{side}-layers"] = settings["layers"]
        options[f"{side}-embed-dim"] = settings["width"]
        options[f"{side}-ffn-embed-dim"] = settings["hidden_width"]
        options[f"{side}-attention-heads"] = settings["heads"]
    given = [f"--{key}={value}" for key, value in options.items()]
    if settings["precision"] == "float16":
        given.append("--fp16")
    if not has_gpu:
        given.append("--cpu")
    return [*FIXED.split(), *given, *settings["arguments"]]


def stagnation(curve: list[Point]) -> tuple[float | None, int]:
    """The best perplexity, and the validations since. fairseq forgets both when it resumes."""
    values = [point["perplexity"] for point in curve]
    return (min(values), len(values) - 1 - values.index(min(values))) if values else (None, 0)


def train(
    run: Run,
    python: Path,
    folder: Path,
    options: list[str],
    layout: Mapping[str, int],
    parent: Path | None,
    threads: int,
) -> None:
    """Train on the data in `folder` until fairseq stops, from the run's last checkpoint if any."""
    if not (run.folder / LAST).exists():
        run.curve, start = [], [f"--finetune-from-model={parent}"] if parent else []
    else:
        print(f"{run.name}: resuming from its last checkpoint", flush=True)
        # A position in the epoch counts batches, and so holds for one layout only.
        is_same = not run.curve or run.curve[-1]["layout"] == layout
        start = [] if is_same else ["--reset-dataloader"]
    command = [python, WORKFLOW / "workers/fairseq_train.py", folder]
    variables = {"OMP_NUM_THREADS": str(threads), "STAGNATION": json.dumps(stagnation(run.curve))}
    variables |= KEEP_FREED_MEMORY
    point: Point = {"layout": layout}
    with output_of(
        "fairseq-train",
        [*command, f"--save-dir={run.folder}", *options, *start],
        VARIABLES | variables,
    ) as lines:
        for line in lines:
            origin, _, message = line.partition(" | INFO | ")[2].partition(" | ")
            if origin == "train_inner":
                point["training_loss"] = _nats(json.loads(message)["nll_loss"])
            elif origin == "valid" and message.startswith("{"):
                found = json.loads(message)
                point["update"] = int(found["valid_num_updates"])
                point["loss"] = _nats(found["valid_nll_loss"])
                point["perplexity"] = float(found["valid_ppl"])
            elif message.startswith("num. shared model params: "):
                trained = message.split()[-1].strip(")")
                point["parameters"] = int(trained.replace(",", ""))
            elif message.startswith("Saved checkpoint"):
                run.record(dict(point))


def _nats(bits: str) -> float:
    if not math.isfinite(float(bits)):
        raise WinnowError("the training diverged: lower learning_rate, or lengthen warmup")
    return round(float(bits) * math.log(2), 4)
