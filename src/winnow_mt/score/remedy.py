"""ReMedy (Tan and Monz, 2025): the raw reward of a translation, as a chat model's answer."""

from collections.abc import Sequence
from os.path import commonprefix

from torch import Tensor

from winnow_mt.errors import WinnowError
from winnow_mt.languages import Language, language
from winnow_mt.score import Pair
from winnow_mt.score.checkpoint import Checkpoint, read_json, read_tensors
from winnow_mt.score.gemma2 import Gemma2
from winnow_mt.score.packing import Tokens
from winnow_mt.score.scorer import Scorer, Setup
from winnow_mt.tokenizer import Tokenizer
from winnow_mt.weights import remedy_depth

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


class Remedy(Scorer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.tokenizer = Tokenizer(setup.tokenizer)
        if not self.tokenizer.has_chat_template:
            raise WinnowError(f"{setup.tokenizer} has no chat template, which ReMedy needs")
        config = read_json(setup.folder / "config.json")
        weights = Checkpoint(setup.folder, read_tensors(setup.folder), setup.device, setup.dtype)
        config["num_hidden_layers"] = remedy_depth(config, weights.loaders)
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

    def embed(self, batch: Sequence[Tokens]) -> Tensor:
        return self.model(batch)

    def head(self, *vectors: Tensor) -> Tensor:
        return vectors[0] @ self.readout
