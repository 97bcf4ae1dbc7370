"""Decodes with CTranslate2. A message is a request, with the `prompts` of a batch."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ctranslate2

from channel import Send, serve


def work(settings: dict[str, Any], messages: Iterator[Any], send: Send) -> None:
    folder, is_seq2seq = Path(settings["folder"]), settings["is_seq2seq"]
    runner = ctranslate2.Translator if is_seq2seq else ctranslate2.Generator
    model = runner(
        str(folder), compute_type=settings["precision"], intra_threads=settings["threads"]
    )
    name = "shared_vocabulary.json" if is_seq2seq else "vocabulary.json"
    vocabulary = json.loads((folder / name).read_bytes())
    # Padding rows may repeat a real token's name; the first is the real one.
    ids = {token: index for index, token in reversed(list(enumerate(vocabulary)))}

    for request in messages:
        prompts = [[vocabulary[index] for index in prompt] for prompt in request["prompts"]]
        is_greedy = request["temperature"] == 0
        options = {
            "beam_size": request["beam"],
            "num_hypotheses": request["count"],
            "sampling_topk": 1 if is_greedy else min(request["top_k"], len(vocabulary)),
            "sampling_topp": request["top_p"],
            "sampling_temperature": request["temperature"] or 1,
            "end_token": settings["stop_ids"],
            "return_end_token": True,
        }
        ctranslate2.set_random_seed(request["seed"])
        if is_seq2seq:
            results = model.translate_batch(
                prompts, max_input_length=0, max_decoding_length=request["max_tokens"], **options
            )
            sequences = [[[ids[t] for t in tokens] for tokens in r.hypotheses] for r in results]
        else:
            results = model.generate_batch(
                prompts, include_prompt_in_result=False, max_length=request["max_tokens"], **options
            )
            sequences = [result.sequences_ids for result in results]
        for block in sequences:  # it comes sorted by likelihood, which would bias its first few
            random.Random(request["seed"]).shuffle(block)
        send({"sequences": sequences})


if __name__ == "__main__":
    serve(work)
