"""fairseq-train, with its faults mended. STAGNATION holds the state of early stopping."""

import json
import os
import shutil
import sys
from typing import Any

import torch
from fairseq.file_io import PathManager
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from fairseq_cli import train

from channel import exit_with_parent


def replace_whole(source: str, target: str, overwrite: bool = True) -> bool:
    """fairseq copies over its last and best checkpoints in place, where a kill would ruin them."""
    partial = f"{target}.partial"
    if os.path.exists(partial):
        os.remove(partial)
    try:
        os.link(source, partial)
    except OSError:
        shutil.copyfile(source, partial)
    os.replace(partial, target)
    return True


def build_layer(layer: Any, *arguments: Any, **options: Any) -> None:
    """An encoder layer has spare copies of its weights, which only post-norm inference uses.

    They get no gradient, which stops training on several GPUs, and would take Adam's memory.
    """
    build_original(layer, *arguments, **options)
    for spare in layer.parameters(recurse=False):
        spare.requires_grad_(False)


# At the top level, since the process of each GPU imports this file anew.
build_original = TransformerEncoderLayerBase.__init__
TransformerEncoderLayerBase.__init__ = build_layer
PathManager.copy = staticmethod(replace_whole)
stopping = train.should_stop_early
stopping.best, stopping.num_runs = json.loads(os.environ["STAGNATION"])

if __name__ == "__main__":
    exit_with_parent()
    if {"--cpu", "--fp16"} <= set(sys.argv):  # a CPU's half precision is bfloat16, if it has any
        sys.argv.remove("--fp16")
        torch.set_float32_matmul_precision("medium")
    train.cli_main()
