"""Writing a model's prompts, and reading its continuations."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any, TypedDict

from winnow_mt.errors import WinnowError
from winnow_mt.models.tokenizer import Tokenizer
from winnow_mt.text.languages import Language

NEEDS_LANGUAGE_TOKENS = ("m2m_100", "mbart", "nllb-moe")
Prompt = list[Any]  # token ids, or chat messages for a server


class Sample(TypedDict):
    text: str
    tokens: int
    truncated: bool


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


class Prompter(ABC):
    """The text side of a generator."""

    is_seq2seq = False
    opens_thought = False  # whether the prompt ends with <think>
    stop_ids: Sequence[int] = ()
    window = max_length = sys.maxsize  # the model's, and that of a prompt with its translation
    max_tokens: int
    source_budget: int  # the longest source, in tokens

    def __init__(
        self, template: str, system_prompt: str | None, source: Language, target: Language
    ) -> None:
        self.template = Template(template)
        self.system = [] if system_prompt is None else [("system", system_prompt)]
        self.languages = {"source_language": source.name, "target_language": target.name}

    def prompt(self, source: str, template: Template | None = None, **texts: str) -> Prompt:
        """Fill the template, or another, with users' texts."""
        values = {key: self.literal(text) for key, text in {"source": source, **texts}.items()}
        return self.frame((template or self.template).substitute(self.languages, **values))

    @abstractmethod
    def literal(self, text: str) -> str:
        """Keep a text from being taken for control tokens."""

    @abstractmethod
    def frame(self, message: str) -> Prompt:
        """What the engine takes, for a user's message."""

    @abstractmethod
    def read(self, continuations: list[Any]) -> list[Sample]:
        """What the engine gave, as text."""

    @abstractmethod
    def length(self, source: str) -> int:
        """The number of tokens in a text."""

    def output_limit(self, prompt: Prompt) -> int:
        return self.max_tokens

    def fits(self, prompt: Prompt) -> bool:
        return True

    def unknown(self, source: str) -> list[str]:
        """The stretches that the model cannot see."""
        return []


class LocalPrompter(Prompter):
    """The prompts of a model on this machine, whose engine takes and gives token ids."""

    def __init__(
        self,
        folder: Path,
        template: str,
        system_prompt: str | None,
        source: Language,
        target: Language,
        max_tokens: int,
        add_bos: bool = False,
    ) -> None:
        super().__init__(template, system_prompt, source, target)
        config = _read_json(folder / "config.json")
        if config.get("model_type") in NEEDS_LANGUAGE_TOKENS:
            raise WinnowError(f"{folder}: {config['model_type']} models are not supported")
        self.tokenizer = Tokenizer(folder)
        self.is_seq2seq = bool(config.get("is_encoder_decoder"))
        self.is_chat = not self.is_seq2seq and self.tokenizer.has_chat_template
        if system_prompt is not None and not self.is_chat:
            raise WinnowError(f"{folder} has no chat template, so it takes no system_prompt")
        self.add_bos = add_bos
        if self.is_chat:
            empty_chat = self.tokenizer.chat(*self.system, ("user", ""))
            self.opens_thought = empty_chat.rstrip().endswith("<think>")
        endings = self._endings(folder, config)
        self.stop_ids, self.end_id = sorted(set(endings)), endings[-1]

        shape = config.get("text_config", config)
        self.window = shape.get("max_position_embeddings") or shape.get("n_positions") or 512
        self.max_tokens = min(max_tokens, self.window)
        self.overhead = len(self.prompt(""))
        # Leave a translation half as many tokens again as its source has.
        room = self.window - self.overhead
        self.source_budget = min(
            self.max_tokens * 2 // 3, room if self.is_seq2seq else room * 2 // 5
        )
        if self.source_budget < 8:
            raise WinnowError(f"the prompt fills the model's window of {self.window} tokens")
        self.max_length = min(self.window, self.overhead + self.source_budget + self.max_tokens)

    def _endings(self, folder: Path, config: dict[str, Any]) -> list[int]:
        """The tokens that end an answer; the tokenizer's own comes last."""
        ids: list[int | None] = []
        for settings in (config, _read_json(folder / "generation_config.json")):
            eos = settings.get("eos_token_id")
            ids += eos if isinstance(eos, list) else [eos]
        # A chat model's end of turn is often named by its tokenizer alone.
        if eos := _read_json(folder / "tokenizer_config.json").get("eos_token"):
            ids.append(self.tokenizer.token_id(eos if isinstance(eos, str) else eos["content"]))
        if not (found := [index for index in ids if index is not None]):
            raise WinnowError(f"{folder} names no end-of-sequence token")
        return found

    def literal(self, text: str) -> str:
        return self.tokenizer.literal(text)

    def length(self, source: str) -> int:
        return len(self.prompt(source)) - self.overhead

    def unknown(self, source: str) -> list[str]:
        return self.tokenizer.unknown(source)

    def frame(self, message: str) -> Prompt:
        opening = self.tokenizer.opening
        if self.is_chat:
            [ids] = self.tokenizer.encode([self.tokenizer.chat(*self.system, ("user", message))])
            if self.add_bos and ids[: len(opening)] != opening:
                return opening + ids
            return ids
        closing = self.tokenizer.closing if self.is_seq2seq else []
        return opening + self.tokenizer.encode([message])[0] + closing

    def output_limit(self, prompt: Prompt) -> int:
        return min(self.max_tokens, self.window - (0 if self.is_seq2seq else len(prompt)))

    def fits(self, prompt: Prompt) -> bool:
        return len(prompt) <= self.window

    def read(self, continuations: list[Any]) -> list[Sample]:
        sequences: list[list[int]] = continuations
        stopped = [bool(ids) and ids[-1] in self.stop_ids for ids in sequences]
        contents = [ids[: len(ids) - stop] for ids, stop in zip(sequences, stopped, strict=True)]
        return [
            Sample(text=text, tokens=len(ids), truncated=not stop)
            for text, ids, stop in zip(
                self.tokenizer.decode(contents), sequences, stopped, strict=True
            )
        ]
