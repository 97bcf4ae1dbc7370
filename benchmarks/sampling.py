"""Time the CPU engine beside `transformers.generate`, at equal settings, on real small models."""

import time
from contextlib import closing
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from checkout import RESOURCES, hub
from winnow_mt.generate.engine import Request, Setup
from winnow_mt.generate.engines.ctranslate2 import CTranslate2
from winnow_mt.generate.prompts import LocalPrompter
from winnow_mt.models.fetching import ModelSource, fetch_snapshot
from winnow_mt.text.decoding import read_lines
from winnow_mt.text.languages import language
from workload import data_folder

PROMPTS = {"google-t5/t5-small": 16, "HuggingFaceTB/SmolLM2-135M-Instruct": 6}
SAMPLING = {"temperature": 0.6, "top_p": 0.95}
SAMPLES, MAX_TOKENS = 16, 64


def winnow(name, prompter, prompts, top_k, precision):
    source = ModelSource(model=name, ctranslate2=precision)
    folder = Path(fetch_snapshot(source, RESOURCES).converted)
    threads = torch.get_num_threads()
    setup = Setup(folder, precision, prompter.is_seq2seq, prompter.stop_ids, 0, threads)
    requests = [Request(p, SAMPLES, MAX_TOKENS, **SAMPLING, top_k=top_k) for p in prompts]
    with closing(CTranslate2(setup)) as engine:
        list(engine.generate([Request(prompts[0], 1, 2)] * threads))
        started = time.perf_counter()
        tokens = sum(len(ids) for _, sequences in engine.generate(requests) for ids in sequences)
        return tokens / (time.perf_counter() - started)


def peer(name, prompter, prompts, top_k, batch_size):
    loader = AutoModelForSeq2SeqLM if prompter.is_seq2seq else AutoModelForCausalLM
    model = loader.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model.generate(torch.tensor(prompts[:1]), max_new_tokens=2)
    prompts, tokens, started = sorted(prompts, key=len), 0, time.perf_counter()
    for start in range(0, len(prompts), batch_size):
        batch = tokenizer.pad(
            {"input_ids": prompts[start : start + batch_size]}, return_tensors="pt"
        )
        output = model.generate(
            **batch,
            **SAMPLING,
            do_sample=True,
            top_k=top_k,
            num_return_sequences=SAMPLES,
            max_new_tokens=MAX_TOKENS,
        )
        new = output[:, 1 if prompter.is_seq2seq else batch.input_ids.shape[1] :]
        is_stop = new == prompter.stop_ids[0]
        tokens += int((is_stop.cumsum(1) - is_stop.long() == 0).sum())
    return tokens / (time.perf_counter() - started)


def main() -> None:
    sentences = read_lines(data_folder() / "ntrex/newstest2019-src.eng.txt")[::50]
    print(
        "| Model | top_k | transformers | Winnow | Speed-up | Winnow, int8 |\n" + "|---" * 6 + "|"
    )
    for name, count in PROMPTS.items():
        folder = hub(name)
        template = "translate English to German: $source"
        prompter = LocalPrompter(folder, template, None, language("en"), language("de"), MAX_TOKENS)
        prompts = [prompter.prompt(sentence) for sentence in sentences[:count]]
        for top_k in (256, 0):
            theirs = max(peer(name, prompter, prompts, top_k, size) for size in (1, 4))
            ours, int8 = (winnow(name, prompter, prompts, top_k, p) for p in ("float32", "int8"))
            row = f"{name} | {top_k} | {theirs:.0f} | {ours:.0f} | {ours / theirs:.1f} | {int8:.0f}"
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
