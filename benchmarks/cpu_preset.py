"""Time the `cpu` preset's two models at their true sizes, with random weights.

The work is one paragraph of WMT25's median length: 16 samples, the greedy output, and their scores.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import torch
import transformers

import standins
from checkout import hub
from winnow_mt.core.segment import Pair
from winnow_mt.generate.engine import Request, Setup
from winnow_mt.generate.engines.ctranslate2 import CTranslate2
from winnow_mt.models.fetching import convert
from winnow_mt.score import neural as scorer
from winnow_mt.score.metrics.metricx import MetricX
from winnow_mt.text.languages import language
from workload import peak_bytes, pools

QWEN_1_5B = {
    "hidden_size": 1536,
    "intermediate_size": 8960,
    "num_hidden_layers": 28,
    "num_attention_heads": 12,
    "num_key_value_heads": 2,
    "vocab_size": 151936,
    "tie_word_embeddings": True,
}
PROMPT_TOKENS, OUTPUT_TOKENS = 200, 120


def peak(process: int | str) -> str:
    return f"peak {peak_bytes(process) / 1e9:.1f} GB"


def time_generator(folder: Path) -> None:
    config = transformers.Qwen2Config(**QWEN_1_5B)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)
    del model
    smollm = hub("HuggingFaceTB/SmolLM2-135M-Instruct")
    transformers.AutoTokenizer.from_pretrained(smollm).save_pretrained(folder)
    prompt = list(range(100, 100 + PROMPT_TOKENS))
    requests = [
        Request(prompt, 1, OUTPUT_TOKENS),
        Request(prompt, 16, OUTPUT_TOKENS, 0.6, 0.95, 256),
    ]
    for precision in ("int8", "float32"):
        started = time.perf_counter()
        convert(folder, folder / precision, precision)
        print(f"conversion to {precision}: {time.perf_counter() - started:.0f} s, {peak('self')}")
        setup = Setup(folder / precision, precision, False, [0], 0, torch.get_num_threads())
        with closing(CTranslate2(setup)) as engine:
            list(engine.generate([Request(prompt[:2], 1, 2)]))
            started = time.perf_counter()
            list(engine.generate(requests))
            memory = peak(engine.workers[0]._process.pid)
            print(f"sampling in {precision}: {time.perf_counter() - started:.0f} s, {memory}")


def time_metric(folder: Path) -> None:
    standins.metricx(folder, hub("FacebookAI/xlm-roberta-base"), standins.MT5_LARGE)
    [(source, _, candidates)] = pools(1, 17)
    for dtype in (torch.bfloat16, torch.float32):
        languages = language("ja"), language("zh")
        metric = MetricX(scorer.Setup(folder, folder, *languages, torch.device("cpu"), dtype))
        started = time.perf_counter()
        metric.score([Pair(source, text) for text in candidates])
        print(f"MetricX-24-large in {dtype}: {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    for part in (time_generator, time_metric):
        with tempfile.TemporaryDirectory() as name:
            part(Path(name))
