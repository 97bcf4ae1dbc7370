"""A model's pairs, divided into those to train on and those to validate on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from winnow_mt.corpus.blocks import Blocks
from winnow_mt.corpus.characters import clean_characters, spells_with_joiners
from winnow_mt.corpus.quality import drawn
from winnow_mt.errors import WinnowError
from winnow_mt.tables import read_settings, read_table
from winnow_mt.text.languages import language

Direction = tuple[str, str]
Sides = tuple[list[str], list[str]]
MAX_HELD_OUT_SHARE = 0.1
HELD_OUT_SEED = 0  # not the model's, so that models of one corpus can be compared


def _direction(settings: dict[str, str]) -> Direction:
    return settings["source"], settings["target"]


def _sides(block: pa.Table) -> Sides:
    return block["source"].to_pylist(), block["target"].to_pylist()


class Data:
    def __init__(self, corpora: Sequence[Path], validation: Sequence[Path], held_out: int) -> None:
        """A direction without a validation set gives up `held_out` pairs of each corpus."""
        self.corpora: dict[Direction, list[Blocks]] = {}
        for path in corpora:
            blocks = Blocks(path)
            if not blocks.rows:
                raise WinnowError(f"{path} has no pairs: its summary.json says what dropped them")
            self.corpora.setdefault(_direction(blocks.settings), []).append(blocks)
        self.validation: dict[Direction, Sides] = {key: ([], []) for key in self.corpora}
        for path in validation:
            self._read_validation(path)
        for direction, tables in self.corpora.items():
            for blocks in [] if self.validation[direction][0] else tables:
                self._hold_out(direction, blocks, held_out)
        self.counts = {direction: Counter[str]() for direction in self.corpora}

    def _read_validation(self, path: Path) -> None:
        direction = _direction(read_settings(path))
        rows = [
            r for r in read_table(path).to_pylist() if r["references"] and not r["is_test_suite"]
        ]
        if not rows:
            raise WinnowError(f"{path}: a validation set needs references")
        texts = [row["source"] for row in rows], [row["references"][0] for row in rows]
        for side, code, new in zip(self.validation[direction], direction, texts, strict=True):
            side += [clean_characters(text, spells_with_joiners(language(code))) for text in new]

    def _hold_out(self, direction: Direction, blocks: Blocks, size: int) -> None:
        size = max(1, min(size, int(blocks.rows * MAX_HELD_OUT_SHARE)))
        chosen, done = drawn(np.ones(blocks.rows, bool), size, HELD_OUT_SEED), 0
        for block in blocks:
            rows = block.filter(chosen[done : (done := done + len(block))])
            for side, texts in zip(self.validation[direction], _sides(rows), strict=True):
                side += texts

    def training(self, direction: Direction) -> Iterator[Sides]:
        """Blocks of pairs. None shares a sentence with a validation pair of any direction."""
        reserved = {text for sides in self.validation.values() for side in sides for text in side}
        counts = self.counts[direction]
        for block in (block for blocks in self.corpora[direction] for block in blocks):
            pairs = [pair for pair in zip(*_sides(block), strict=True) if reserved.isdisjoint(pair)]
            counts.update(read=len(block), reserved=len(block) - len(pairs))
            yield [source for source, _ in pairs], [target for _, target in pairs]

    def splits(self, direction: Direction) -> dict[str, Iterator[Sides]]:
        return {"train": self.training(direction), "valid": iter([self.validation[direction]])}

    def count(self, direction: Direction, split: str, offered: int, fitting: int) -> None:
        self.counts[direction].update({split: fitting, f"{split}_too_long": offered - fitting})

    def summary(self) -> list[dict[str, object]]:
        for (source, target), counts in self.counts.items():
            print(
                f"{source}-{target}: {counts['train']:,} pairs to train on, "
                f"{counts['valid']:,} to validate on; "
                f"{counts['train_too_long'] + counts['valid_too_long']:,} are too long",
                flush=True,
            )
            if not (counts["train"] and counts["valid"]):
                raise WinnowError(f"{source}-{target} needs pairs both to train and to validate on")
        return [{"source": a, "target": b, **counts} for (a, b), counts in self.counts.items()]
