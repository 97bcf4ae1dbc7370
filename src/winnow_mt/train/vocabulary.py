"""A joint SentencePiece vocabulary whose ids are fairseq's."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from winnow_mt.corpus.blocks import Blocks
from winnow_mt.corpus.quality import drawn
from winnow_mt.errors import WinnowError

CONTROL_IDS: dict[str, Any] = {"bos_id": 0, "pad_id": 1, "eos_id": 2, "unk_id": 3}
SENTENCES = 3_000_000  # about 10 GB of memory


def _sample(corpora: Sequence[Blocks]) -> Iterator[str]:
    """Sentences to train on: as many of each language, so that none gets few pieces."""
    sides = [(blocks, side) for blocks in corpora for side in ("source", "target")]
    totals: Counter[str] = Counter()
    for blocks, side in sides:
        totals[blocks.settings[side]] += blocks.rows
    for blocks, side in sides:
        size = SENTENCES * blocks.rows // max(1, len(totals) * totals[blocks.settings[side]])
        chosen, done = drawn(np.ones(blocks.rows, bool), size, 0), 0
        for index in range(len(blocks)):
            texts = blocks.read(index, [side])[side]
            yield from texts.filter(chosen[done : (done := done + len(texts))]).to_pylist()


def train_vocabulary(corpora: Sequence[Blocks], size: int) -> bytes:
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=_sample(corpora),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus gets what it can fill
            normalization_rule_name="identity",  # NFKC would narrow full-width punctuation
            byte_fallback=True,  # no character is unknown
            minloglevel=1,
            **CONTROL_IDS,
        )
    except (RuntimeError, ValueError) as error:
        cause = str(error).rpartition("] ")[2]
        raise WinnowError(f"cannot build a vocabulary of {size} pieces: {cause}") from error
    return model.getvalue()


def fairseq_dictionary(pieces: SentencePieceProcessor) -> str:
    """fairseq puts its control tokens first, and the language tags last. It ignores the counts."""
    return "".join(f"{pieces.id_to_piece(i)} 1\n" for i in range(len(CONTROL_IDS), len(pieces)))
