"""ReMedy (Tan and Monz, 2025): the raw reward of a translation, as a chat model's answer."""

from collections.abc import Collection, Sequence
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, Any

from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models.layout import Layout
from winnow_mt.models.tokens import Tokens
from winnow_mt.models.weights import read_json, stored_weights
from winnow_mt.score.kinds import EITHER, NeuralMetric
from winnow_mt.score.neural import Scorer, Setup
from winnow_mt.score.upstream import load_upstream
from winnow_mt.text.languages import Language, language

if TYPE_CHECKING:
    from torch import Tensor

MAX_TOKENS = 4096
TRAINED_NAMES = {"hr": "croatian", "he": "hebrew", "ps": "Pushto"}  # where they are not ours


def remedy_prompt(pair: Pair, source_language: Language, target_language: Language) -> str:
    source, target = (
        TRAINED_NAMES.get(side.base, language(side.base).name)
        for side in (source_language, target_language)
    )
    task = (
        f"Translate the following {source} text into natural, fluent {target} sentence "
        "while preserving the original meaning"
    )
    if pair.reference is None:
        return f"{task}:\n{source}:{pair.source}\n{target}:"
    return (
        f"{task}. You are also given a translation template.\n"
        f"{source}:{pair.source}\nTemplate:{pair.reference}\n{target}:"
    )


def stored_config(folder: Path, weights: Collection[str]) -> dict[str, Any]:
    """The config, with the layers that are run. The release holds 41, although it says 42.

    Upstream loads it without complaint, and an unfilled layer passes its input on unchanged.
    """
    config = read_json(folder / "config.json")
    last = config.get("num_hidden_layers", 0) - 1
    if last > 0 and not any(name.startswith(f"model.layers.{last}.") for name in weights):
        config["num_hidden_layers"] = last
    return config


class Remedy(Scorer):
    def __init__(self, setup: Setup) -> None:
        from winnow_mt.models.gemma2 import Gemma2

        super().__init__(setup)
        if not self.tokenizer.has_chat_template:
            raise WinnowError(f"{setup.tokenizer} has no chat template, which ReMedy needs")
        weights = self.checkpoint()
        config = stored_config(setup.folder, weights.loaders)
        self.model = Gemma2(config, weights, self.kernels)
        self.readout = weights.exact("score.weight")[0]
        self.limit = min(MAX_TOKENS, config["sliding_window"])

    def encode(self, pairs: Sequence[Pair]) -> list[tuple[Tokens, ...]]:
        tokenizer = self.tokenizer
        prompts = [
            ("user", tokenizer.literal(remedy_prompt(pair, self.setup.source, self.setup.target)))
            for pair in pairs
        ]
        distinct = list(dict.fromkeys(prompts))
        prefixes = dict(
            zip(distinct, self._ids([tokenizer.chat(p) for p in distinct]), strict=True)
        )
        chats = [
            tokenizer.chat(prompt, ("assistant", tokenizer.literal(pair.candidate)))
            for prompt, pair in zip(prompts, pairs, strict=True)
        ]
        inputs: list[tuple[Tokens, ...]] = []
        for prompt, ids in zip(prompts, self._ids(chats), strict=True):
            prefix = prefixes[prompt]
            if ids[: len(prefix)] != prefix:  # a token spans the start of the answer
                prefix = tuple(commonprefix([ids, prefix]))
            inputs.append((Tokens(ids[len(prefix) :], prefix),))
        return inputs

    def _ids(self, chats: list[str]) -> list[tuple[int, ...]]:
        # The template already starts with <bos>. Upstream adds a second, and was trained so.
        return [(*self.tokenizer.opening, *ids) for ids in self.tokenizer.encode(chats)]

    def cut(self, tokens: Tokens) -> Tokens:
        prefix = tokens.prefix[: self.limit - 1]
        return Tokens((tokens.prefix + tokens.ids)[len(prefix) : self.limit], prefix)

    def embed(self, batch: Sequence[Tokens]) -> "Tensor":
        return self.model(batch)

    def head(self, *vectors: "Tensor") -> "Tensor":
        return vectors[0] @ self.readout


def upstream(setup: Setup, pairs: Sequence[Pair], python: Path | None) -> list[float]:
    # Only the eager attention has Gemma 2's soft-capping.
    model, tokenizer = load_upstream(
        "Gemma2ForSequenceClassification", setup, attn_implementation="eager"
    )
    # transformers fills the layer that the release lacks at random, where upstream leaves it idle.
    depth = stored_config(setup.folder, stored_weights(setup.folder))["num_hidden_layers"]
    del model.model.layers[depth:]
    scores = []
    for pair in pairs:
        turns = [
            {"role": "user", "content": remedy_prompt(pair, setup.source, setup.target)},
            {"role": "assistant", "content": pair.candidate},
        ]
        chat = tokenizer.apply_chat_template(turns, tokenize=False)
        ids = tokenizer(chat, max_length=MAX_TOKENS, truncation=True, return_tensors="pt").input_ids
        scores.append(model(ids.to(setup.device)).logits[0, 0].item())
    return scores


METRIC = NeuralMetric(
    family="remedy",
    scorer=Remedy,
    reference=EITHER,
    needs_languages=True,
    files=Layout(
        config=lambda folder, tokenizer, weights: stored_config(folder, weights),
        head="score.weight",
        has_even_layers=True,
    ),
    gigabytes=19,
    cost=9,
    half="bfloat16",
    upstream=upstream,
)
