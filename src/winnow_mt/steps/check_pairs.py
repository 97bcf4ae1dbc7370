from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.corpus.blocks import PAIRS, Blocks, block_writer
from winnow_mt.corpus.checks import PairChecker, Rules
from winnow_mt.corpus.settings import Cleaning
from winnow_mt.runtime.processes import ordered_map
from winnow_mt.runtime.progress import progress
from winnow_mt.text.languages import language


def check_pairs(
    pairs: Path,
    cleaning: Cleaning,
    output: Path,
    shard: str = "1-of-1",
    lid_model: Path | None = None,
    lid_download: Path | None = None,
    threads: int = 1,
) -> None:
    """Clean the characters of a shard of pairs, and apply the checks that need no other pair."""
    blocks = Blocks(pairs)
    indices = blocks.shard(shard)

    kytea = Path(cleaning.kytea_model) if cleaning.kytea_model else None
    converted: dict[str, Any] = {"checks": frozenset(cleaning.checks), "kytea_model": kytea}
    model = Path(lid_download.read_text()) if lid_download else lid_model
    check = partial(_check, pairs, Rules(**cleaning.model_dump() | converted), model)

    settings = blocks.settings | {"cleaning": cleaning.model_dump(), "shard": shard}
    try:
        with (
            block_writer(output, PAIRS, settings) as write,
            progress("Checking", blocks.rows_in(indices), "pairs") as advance,
        ):
            for block in ordered_map(check, indices, len(indices), threads):
                write(block)
                advance(len(block))
    finally:
        _opened.cache_clear()  # the next job may have another file of that name


@cache
def _opened(pairs: Path, rules: Rules, model: Path | None) -> tuple[Blocks, PairChecker]:
    """The corpus and its checker, which each process opens once."""
    blocks = Blocks(pairs)
    languages = tuple(language(blocks.settings[side]) for side in ("source", "target"))
    return blocks, PairChecker(rules, languages, model)


def _check(pairs: Path, rules: Rules, model: Path | None, index: int) -> pa.Table:
    blocks, checker = _opened(pairs, rules, model)
    return checker.check(blocks.read(index))
