"""Text to token ids and back, such that users' text never becomes a control token."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import tokenizers

from winnow_mt.errors import WinnowError

UNKNOWN = "<unk>"
SEAM = "\ufdd0"  # a Unicode noncharacter, reserved for a program's own use
CHAT_MARKER = re.compile(r"<\|.+\|>")  # some tokenizers do not declare theirs special


class Tokenizer:
    """Imports transformers, which takes seconds, only to convert a tokenizer or render a chat."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if (folder / "tokenizer.json").is_file():
            self._backend: Any = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        elif any(folder.glob("*.model")) or any(folder.glob("vocab.*")):
            self._backend = getattr(self._transformers, "backend_tokenizer", None)
        else:  # transformers would make up an empty vocabulary
            raise WinnowError(f"{folder} holds no tokenizer")
        if self._backend is None:
            raise WinnowError(f"the tokenizers library cannot read the tokenizer in {folder}")
        self._backend.no_truncation()
        self._backend.no_padding()

        added = self._backend.get_added_tokens_decoder().values()
        controls = [
            re.escape(token.content)
            for token in added
            if token.special or CHAT_MARKER.fullmatch(token.content)
        ]
        self._control = re.compile("|".join(controls) or "(?!)")
        probe = self._backend.encode("a")
        inside = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        # The ids that the tokenizer puts around a text, such as <s> and </s>.
        self.opening: list[int] = probe.ids[: inside[0]]
        self.closing: list[int] = probe.ids[inside[-1] + 1 :]

    @cached_property
    def _transformers(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self.folder)

    @property
    def has_chat_template(self) -> bool:
        return bool(self._transformers.chat_template)

    def chat(self, *turns: tuple[str, str]) -> str:
        """Render (role, content) turns; after a user's turn, open the assistant's."""
        return self._transformers.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns],
            tokenize=False,
            add_generation_prompt=turns[-1][0] == "user",
        )

    def literal(self, text: str) -> str:
        """Mark each control token in a user's text, so that `encode` spells it out."""
        return self._control.sub(lambda match: f"{match[0][0]}{SEAM}{match[0][1:]}", text)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, without `opening` and `closing`."""
        pieces = [text.split(SEAM) for text in texts]
        flat = list(chain.from_iterable(pieces))
        encoded = iter(self._backend.encode_batch_fast(flat, add_special_tokens=False))
        ids = []
        for parts in pieces:
            ids.append(next(encoded).ids)
            for more in islice(encoded, len(parts) - 1):
                ids[-1] += more.ids
        return ids

    def encode_literal(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of users' texts, each distinct text being tokenised once."""
        distinct = list(dict.fromkeys(texts))
        ids = dict(zip(distinct, self.encode([self.literal(t) for t in distinct]), strict=True))
        return [ids[text] for text in texts]

    def encode_continuations(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of users' texts that follow a prompt, without the space that Llama adds."""
        [anchor] = self.encode(["\n"])
        anchored = self.encode_literal([f"\n{text}" for text in texts])
        return [
            ids[len(anchor) :] if ids[: len(anchor)] == anchor else self.encode_literal([text])[0]
            for ids, text in zip(anchored, texts, strict=True)
        ]

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        """Control tokens stay visible, for the checks to find."""
        return self._backend.decode_batch(sequences, skip_special_tokens=False)

    def unknown(self, text: str) -> list[str]:
        """The stretches of a text that the vocabulary cannot spell."""
        encoding, unknown = self._backend.encode(text), self.token_id(UNKNOWN)
        spans = zip(encoding.ids, encoding.offsets, strict=True)
        return [text[start:end] for index, (start, end) in spans if index == unknown]

    def token_id(self, token: str) -> int | None:
        return self._backend.token_to_id(token)
