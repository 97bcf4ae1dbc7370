"""Time each scorer beside its peer, from text to scores.

On a GPU the models have the released shapes and random weights; on a CPU they are base-sized.
Needs torch, transformers and, for the COMET models, a Python that has unbabel-comet.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import standins
from checkout import RESOURCES, hub
from winnow_mt.gpu_check import shapes
from winnow_mt.gpu_check.card import peak_flops
from winnow_mt.models.tokenizer import Tokenizer
from winnow_mt.score.metrics import METRICS
from workload import pools

KINDS = ["kiwi", "comet", "metricx", "remedy"]
# Paragraphs, and candidates for each.
GPU_POOLS = {"kiwi": (64, 512), "comet": (64, 512), "metricx": (24, 128), "remedy": (24, 128)}
CPU_POOLS = (8, 32)


def build(kind, folder, arguments, device):
    """Write a stand-in. Returns its tokenizer's folder, and the weights that each token meets."""
    is_gpu = device == "cuda"
    if kind in ("kiwi", "comet"):
        shape = shapes.XLM_R_LARGE if is_gpu else None
        standins.comet(kind, folder, arguments.xlmr, arguments.comet_python, shape)
        width, layers = (1024, 24) if is_gpu else (768, 12)
        return folder / "encoder" if is_gpu else arguments.xlmr, 12 * width**2 * layers
    if kind == "metricx":
        shape = shapes.MT5_XXL if is_gpu else standins.MT5_BASE
        flan = None if is_gpu else hub("google/flan-t5-base")
        standins.metricx(folder, arguments.xlmr, shape, flan, device)
        layer = shape["d_model"] * (4 * 64 * shape["num_heads"] + 3 * shape["d_ff"])
        return folder, layer * shape["num_layers"]
    shape = shapes.GEMMA_9B if is_gpu else standins.GEMMA_BASE
    standins.remedy(folder, arguments.xlmr, shape, device)
    inner = 3 * shape["num_attention_heads"] * shape["head_dim"] + 3 * shape["intermediate_size"]
    return folder, shape["hidden_size"] * inner * shape["num_hidden_layers"]


def least_tokens(kind, workload, tokenizer):
    """The tokens that no implementation can avoid running."""
    total = 0
    for source, reference, candidates in workload:
        source, reference, *candidates = map(
            len, tokenizer.encode([source, reference, *candidates])
        )
        once = {"comet": source + reference, "remedy": source}.get(kind)
        total += sum(candidates) + (once or source * len(candidates))
    return total


def agreement(scores, exact, workload):
    """The mean rank correlation inside a pool."""
    ends = np.cumsum([len(candidates) for *_, candidates in workload])[:-1]

    def ranks(values):
        return (values[:, None] > values).sum(1) + (values[:, None] == values).sum(1) / 2

    both = zip(np.split(np.array(scores), ends), np.split(np.array(exact), ends), strict=True)
    return np.mean([np.corrcoef(ranks(a), ranks(b))[0, 1] for a, b in both])


def race(kind, folder, arguments, device):
    workload = pools(*(GPU_POOLS[kind] if device == "cuda" else CPU_POOLS))
    width = 3 if kind == "comet" else 2
    pairs = [(s, text, r)[:width] for s, r, candidates in workload for text in candidates]
    # Other texts, so that no cache helps; on a GPU, enough to compile for all shapes.
    warm_up = [[text[::-1] for text in pair] for pair in pairs[:: len(pairs) // 2]]
    if device == "cuda":
        warm_up = [[text[::-1] for text in pair] for pair in pairs[:: len(pairs) // 256]]
    tokenizer, weights = build(kind, folder, arguments, device)
    torch.cuda.empty_cache()
    flops = 2 * weights * least_tokens(kind, workload, Tokenizer(tokenizer))

    half = METRICS[kind].half
    precisions = [half] if device == "cuda" else ["float32", *[half] * (half == "bfloat16")]
    peer = "unbabel-comet" if kind in ("kiwi", "comet") else "transformers"
    exact = None
    for precision in precisions:
        limit, rates = flops / peak_flops(torch.device(device), getattr(torch, precision)), {}
        for contender in [peer, "winnow", *["winnow, compiled"] * (device == "cuda")]:
            job = {"kind": kind, "contender": contender, "device": device, "precision": precision}
            job |= {"folder": str(folder), "tokenizer": str(tokenizer)}
            path = folder / "job.json"
            path.write_text(json.dumps(job | {"pairs": pairs, "warm_up": warm_up}))
            python = arguments.comet_python if contender == "unbabel-comet" else sys.executable
            subprocess.run([python, Path(__file__).with_name("contenders.py"), path], check=True)
            result = json.loads(path.read_bytes())
            rates[contender] = len(pairs) / result["seconds"]
            if (contender, precision) == ("winnow", "float32"):
                exact = result["scores"]
            is_comparable = exact and precision != "float32"
            correlation = (
                f"{agreement(result['scores'], exact, workload):.4f}" if is_comparable else ""
            )
            print(
                f"| {kind} | {precision} | {contender} | {result['start']:.1f} "
                f"| {rates[contender]:.1f} | {rates[contender] / rates[peer]:.2f} "
                f"| {result['peak'] / 1e9:.1f} | {limit / result['seconds']:.0%} | {correlation} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metrics", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--xlmr", type=Path, help="xlm-roberta-base; a GPU run needs no weights")
    parser.add_argument("--comet-python", help="default: install envs/comet")
    arguments = parser.parse_args()
    arguments.xlmr = (arguments.xlmr or hub("FacebookAI/xlm-roberta-base")).absolute()
    if not arguments.comet_python and {"kiwi", "comet"} & set(arguments.metrics):
        from winnow_mt.runtime.environments import build_environment

        arguments.comet_python = build_environment("comet", RESOURCES)

    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(torch.cuda.get_device_name() if device == "cuda" else f"{torch.get_num_threads()} cores")
    print(
        "| Metric | Precision | Scorer | Start-up, s | Pairs/s | Speed-up | Peak, GB "
        "| Of the limit | Rank correlation with float32 |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as root:
        for kind in arguments.metrics:
            race(kind, Path(root) / kind, arguments, device)
            shutil.rmtree(Path(root) / kind)


if __name__ == "__main__":
    main()
