"""Time one scorer in a process of its own: python contenders.py JOB.json

A peer may run in another environment, so everything is imported late.
"""

import json
import sys
import time
from pathlib import Path

from workload import peak_bytes

STARTED = time.perf_counter()


def winnow(job, device, dtype):
    from winnow_mt.core.segment import Pair
    from winnow_mt.score.metrics import METRICS
    from winnow_mt.score.neural import Setup
    from winnow_mt.text.languages import language

    folders = Path(job["folder"]), Path(job["tokenizer"])
    setup = Setup(*folders, language("ja"), language("zh"), device, dtype)
    scorer = METRICS[job["kind"]].scorer(setup)
    scorer.kernels.is_compiling = job["contender"] == "winnow, compiled"
    scorer.may_compile = False  # a long job compiles by itself; here that is a contender of its own
    return lambda pairs: scorer.score([Pair(*pair) for pair in pairs]).tolist()


def unbabel_comet(job, device, dtype):
    from comet import load_from_checkpoint

    model = load_from_checkpoint(f"{job['folder']}/checkpoints/model.ckpt").to(dtype)
    model.set_embedding_cache()  # as comet-score does
    tuned = {"gpus": 1, "batch_size": 256, "num_workers": 8}
    if device.type == "cpu":
        tuned = {"gpus": 0, "batch_size": 8, "num_workers": 0}

    def score(pairs):
        rows = [dict(zip(("src", "mt", "ref"), pair, strict=False)) for pair in pairs]
        return model.predict(rows, progress_bar=False, **tuned).scores

    return score


def batched_transformers(job, device, dtype):
    """Sorted, padded batches. For ReMedy it uses SDPA, which is faster but omits soft-capping."""
    import torch
    import transformers

    from winnow_mt.core.segment import Pair
    from winnow_mt.score.metrics.metricx import SCORE_TOKEN, metricx_input
    from winnow_mt.score.metrics.remedy import remedy_prompt
    from winnow_mt.text.languages import language

    is_metricx = job["kind"] == "metricx"
    loader = "AutoModelForSeq2SeqLM" if is_metricx else "AutoModelForSequenceClassification"
    model = getattr(transformers, loader).from_pretrained(job["folder"], dtype=dtype).to(device)
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["tokenizer"])
    budget = 2048 if device.type == "cpu" else 16384

    def encode(pairs):
        if is_metricx:
            return [ids[:-1] for ids in tokenizer([metricx_input(p) for p in pairs]).input_ids]
        chats = [
            [
                {"role": "user", "content": remedy_prompt(p, language("ja"), language("zh"))},
                {"role": "assistant", "content": p.candidate},
            ]
            for p in pairs
        ]
        return tokenizer(tokenizer.apply_chat_template(chats, tokenize=False)).input_ids

    @torch.inference_mode()
    def forward(rows):
        batch = tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(device)
        if not is_metricx:
            return model(**batch, use_cache=False).logits[:, 0]
        start = torch.zeros(len(rows), 1, dtype=torch.long, device=device)
        logits = model(**batch, decoder_input_ids=start, use_cache=False).logits
        return logits[:, 0, SCORE_TOKEN].clamp(0, 25)

    def score(pairs):
        rows = encode([Pair(*pair) for pair in pairs])
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        results, start = [], 0
        while start < len(order):
            indices = order[start : start + max(1, budget // len(rows[order[start]]))]
            results.append(forward([rows[index] for index in indices]))
            start += len(indices)
        return [value for _, value in sorted(zip(order, torch.cat(results).tolist(), strict=True))]

    return score


CONTENDERS = {
    "winnow": winnow,
    "winnow, compiled": winnow,
    "unbabel-comet": unbabel_comet,
    "transformers": batched_transformers,
}


def main() -> None:
    import torch

    path = Path(sys.argv[1])
    job = json.loads(path.read_bytes())
    device = torch.device(job["device"])
    score = CONTENDERS[job["contender"]](job, device, getattr(torch, job["precision"]))
    score(job["warm_up"])
    ready = time.perf_counter()
    scores = score(job["pairs"])
    seconds = time.perf_counter() - ready
    peak = torch.cuda.max_memory_allocated() if device.type == "cuda" else peak_bytes()
    result = {"start": ready - STARTED, "seconds": seconds, "peak": peak, "scores": scores}
    path.write_text(json.dumps(result))


if __name__ == "__main__":
    main()
