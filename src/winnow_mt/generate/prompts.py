"""Writing a model's prompts, and reading its continuations."""

import json
from pathlib import Path
from string import Template
from typing import Any, TypedDict

from winnow_mt.errors import WinnowError
from winnow_mt.languages import Language
from winnow_mt.tokenizer import Tokenizer

NEEDS_LANGUAGE_TOKENS = ("m2m_100", "mbart", "nllb-moe")


class Sample(TypedDict):
    text: str
    tokens: int
    truncated: bool


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


class Prompter:
    def __init__(
        self,
        folder: Path,
        template: str,
        system_prompt: str | None,
        source: Language,
        target: Language,
        max_tokens: int,
    ) -> None:
        config = _read_json(folder / "config.json")
        if config.get("model_type") in NEEDS_LANGUAGE_TOKENS:
            raise WinnowError(f"{folder}: {config['model_type']} models are not supported")
        self.tokenizer = Tokenizer(folder)
        self.template, self.system_prompt = Template(template), system_prompt
        self.languages = {"source_language": source.name, "target_language": target.name}
        self.is_seq2seq = bool(config.get("is_encoder_decoder"))
        self.is_chat = not self.is_seq2seq and self.tokenizer.has_chat_template
        if system_prompt is not None and not self.is_chat:
            raise WinnowError(f"{folder} has no chat template, so it takes no system_prompt")
        self.stop_ids = self._stop_ids(folder, config)

        shape = config.get("text_config", config)
        self.window: int = shape.get("max_position_embeddings") or shape.get("n_positions") or 512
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

    def _stop_ids(self, folder: Path, config: dict[str, Any]) -> list[int]:
        ids: list[int | None] = []
        for settings in (config, _read_json(folder / "generation_config.json")):
            eos = settings.get("eos_token_id")
            ids += eos if isinstance(eos, list) else [eos]
        # A chat model's end of turn is often named by its tokenizer alone.
        if eos := _read_json(folder / "tokenizer_config.json").get("eos_token"):
            ids.append(self.tokenizer.token_id(eos if isinstance(eos, str) else eos["content"]))
        if not (found := sorted({index for index in ids if index is not None})):
            raise WinnowError(f"{folder} names no end-of-sequence token")
        return found

    def prompt(self, source: str) -> list[int]:
        text = self.template.substitute(self.languages, source=self.tokenizer.literal(source))
        if self.is_chat:
            system = [] if self.system_prompt is None else [("system", self.system_prompt)]
            return self.tokenizer.encode([self.tokenizer.chat(*system, ("user", text))])[0]
        closing = self.tokenizer.closing if self.is_seq2seq else []
        return self.tokenizer.opening + self.tokenizer.encode([text])[0] + closing

    def output_limit(self, prompt: list[int]) -> int:
        return min(self.max_tokens, self.window - (0 if self.is_seq2seq else len(prompt)))

    def read(self, sequences: list[list[int]]) -> list[Sample]:
        stopped = [bool(ids) and ids[-1] in self.stop_ids for ids in sequences]
        contents = [ids[: len(ids) - stop] for ids, stop in zip(sequences, stopped, strict=True)]
        return [
            Sample(text=text, tokens=len(ids), truncated=not stop)
            for text, ids, stop in zip(
                self.tokenizer.decode(contents), sequences, stopped, strict=True
            )
        ]
