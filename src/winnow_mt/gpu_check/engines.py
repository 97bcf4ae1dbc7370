"""The engines for language models, against transformers' logits in float32 on the CPU."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from winnow_mt.generate.engine import Engine, Request, Setup
from winnow_mt.generate.engines import transformers, vllm
from winnow_mt.gpu_check import shapes, standins
from winnow_mt.gpu_check.trial import Trial, require

PROMPT = list(range(100, 220))
END = 2
MAX_SHORTFALL = 0.25  # of a greedy token's logit from the best; the logits' deviation is 1


def check_transformers(trial: Trial) -> None:
    with closing(transformers.Transformers(_write_model(trial))) as engine:
        require(engine.model.device.type == trial.device.type, "the model is on another device")
        _require_greedy(trial, engine)
        [best] = generated(engine, Request(PROMPT, 1, 8, beam=4))
        require(0 < len(best) <= 8, "beam search gave no output")
        require_seeded(engine, Request(PROMPT, 4, 8, temperature=1, top_p=0.95))
        _time_sampling(trial, engine, blocks=1)


def check_vllm(trial: Trial) -> None:
    python, arguments = trial.python("vllm"), {}
    if not trial.on_gpu:
        os.environ.update(VLLM_CPU_KVCACHE_SPACE="1", VLLM_HOST_IP="127.0.0.1")
        arguments = {"enforce_eager": True}
    with closing(vllm.Vllm(_write_model(trial, python, arguments))) as engine:
        _require_greedy(trial, engine)
        _time_sampling(trial, engine, blocks=32 if trial.on_gpu else 1)


def generated(engine: Engine, request: Request) -> list[list[int]]:
    [(_, sequences)] = engine.generate([request])
    return sequences


def require_seeded(engine: Engine, request: Request) -> None:
    first, other, again = (generated(engine, request._replace(seed=s)) for s in (1, 100, 1))
    require(first == again, "one seed gave different samples")
    require(first != other, "two seeds gave the same samples")


def _write_model(
    trial: Trial, python: Path | None = None, engine_args: dict[str, Any] | None = None
) -> Setup:
    standins.generator(trial.folder, shapes.QWEN_SMALL if trial.on_gpu else shapes.TINY_QWEN)
    return Setup(
        folder=trial.folder,
        precision="auto" if trial.on_gpu else "float32",
        is_seq2seq=False,
        stop_ids=[END],
        max_length=512,
        threads=torch.get_num_threads(),
        python=python,
        engine_args=engine_args or {},
    )


@torch.inference_mode()
def _require_greedy(trial: Trial, engine: Engine) -> None:
    [ids] = generated(engine, Request(PROMPT, 1, 16))
    oracle = AutoModelForCausalLM.from_pretrained(trial.folder, dtype=torch.float32)
    logits = oracle(torch.tensor([PROMPT + ids[:-1]])).logits[0, len(PROMPT) - 1 :]
    shortfall = float((logits.max(1).values - logits[range(len(ids)), ids]).max())
    require(shortfall < MAX_SHORTFALL, f"a greedy token's logit is {shortfall:.2f} below the best")
    trial.say(f"Greedy tokens are within {shortfall:.2f} of the best logit in float32")


def _time_sampling(trial: Trial, engine: Engine, blocks: int) -> None:
    length = 120 if trial.on_gpu else 8
    requests = [
        Request(PROMPT, 16, length, temperature=1, top_p=0.95, seed=16 * block)
        for block in range(blocks)
    ]
    started = time.perf_counter()
    samples = [tuple(ids) for _, block in engine.generate(requests) for ids in block]
    rate = sum(map(len, samples)) / (time.perf_counter() - started)
    require(len(set(samples)) == 16 * blocks, "samples are missing or repeated")
    model = "Qwen2.5-0.5B" if trial.on_gpu else "a tiny model"
    trial.say(f"{len(samples)} samples from {model}: {rate:,.0f} tokens/s")
