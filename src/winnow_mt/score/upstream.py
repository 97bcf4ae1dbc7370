"""The metrics as their authors compute them, by libraries that share no code with the fast path."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from winnow_mt.score import Pair, unbabel
from winnow_mt.score.metricx import SCORE_TOKEN, metricx_input
from winnow_mt.score.remedy import MAX_TOKENS, remedy_prompt
from winnow_mt.score.scorer import Setup
from winnow_mt.weights import read_config, remedy_depth, stored_weights


def comet(setup: Setup, pairs: Sequence[Pair], python: Path | None) -> list[float]:
    scores = ChainMap(*unbabel.stream(setup.folder, python, pairs))
    return [scores[pair] for pair in pairs]


def _load(loader: str, setup: Setup, **options: Any) -> tuple[Any, Any]:
    import transformers

    model = getattr(transformers, loader).from_pretrained(
        setup.folder, dtype=setup.dtype, device_map=setup.device, **options
    )
    return model, transformers.AutoTokenizer.from_pretrained(setup.tokenizer)


@torch.inference_mode()
def metricx(setup: Setup, pairs: Sequence[Pair], _: Path | None = None) -> list[float]:
    model, tokenizer = _load("MT5ForConditionalGeneration", setup)
    start = torch.zeros(1, 1, dtype=torch.long, device=setup.device)
    scores = []
    for pair in pairs:
        ids = tokenizer(metricx_input(pair), max_length=1536, truncation=True).input_ids[:-1]
        logits = model(torch.tensor([ids], device=setup.device), decoder_input_ids=start).logits
        scores.append(logits[0, 0, SCORE_TOKEN].clamp(0, 25).item())
    return scores


@torch.inference_mode()
def remedy(setup: Setup, pairs: Sequence[Pair], _: Path | None = None) -> list[float]:
    # Only the eager attention has Gemma 2's soft-capping.
    model, tokenizer = _load("Gemma2ForSequenceClassification", setup, attn_implementation="eager")
    # transformers fills the layer that the release lacks at random, where upstream leaves it idle.
    del model.model.layers[remedy_depth(read_config(setup.folder), stored_weights(setup.folder)) :]
    scores = []
    for pair in pairs:
        turns = [
            {"role": "user", "content": remedy_prompt(pair, setup.source, setup.target)},
            {"role": "assistant", "content": pair.candidate},
        ]
        chat = tokenizer.apply_chat_template(turns, tokenize=False)
        ids = tokenizer(chat, max_length=MAX_TOKENS, truncation=True).input_ids
        scores.append(model(torch.tensor([ids], device=setup.device)).logits[0, 0].item())
    return scores


UPSTREAM: dict[str, Callable[[Setup, Sequence[Pair], Path | None], list[float]]] = {
    "kiwi": comet,
    "comet": comet,
    "metricx": metricx,
    "remedy": remedy,
}
