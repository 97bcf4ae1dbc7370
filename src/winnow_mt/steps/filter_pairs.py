import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.core.files import write_text
from winnow_mt.corpus.blocks import SCORED_PAIRS, Blocks, block_writer, gathered
from winnow_mt.corpus.quality import Mask, Scores, drawn, good_enough, histogram
from winnow_mt.corpus.settings import Selection
from winnow_mt.corpus.tally import Tally
from winnow_mt.errors import WinnowError
from winnow_mt.report.corpora import describe_corpus
from winnow_mt.runtime.progress import say


def filter_pairs(
    name: str,
    pairs: Path,
    scores: list[Path],
    selection: Selection,
    kept: Path,
    summary: Path,
    dropped: Path | None = None,
) -> None:
    """Divide a corpus into the pairs to keep and the rest, and count them by reason."""
    blocks, shards = Blocks(pairs), [Blocks(path) for path in scores]
    cleaned = sum(blocks.read(i, ["reason"])["reason"].null_count for i in range(len(blocks)))
    values, chosen, quality = _by_quality(shards, cleaned, selection)
    if selection.size:
        chosen = drawn(chosen, selection.size, selection.seed)

    settings = blocks.settings | {"selection": selection.model_dump()}
    tally, done = Tally(blocks.settings["files"]), 0
    with ExitStack() as stack:
        write_kept = stack.enter_context(block_writer(kept, SCORED_PAIRS, settings))
        write_dropped = dropped and stack.enter_context(
            block_writer(dropped, SCORED_PAIRS, settings)
        )
        for block in blocks:
            span = slice(done, done := done + block["reason"].null_count)
            block = _decided(block, chosen[span], None if values is None else values[span])
            is_kept = block["reason"].is_null()
            good, bad = block.filter(is_kept), block.filter(pc.invert(is_kept))
            tally.add(good, bad)
            if len(good):
                write_kept(good)
            if len(bad) and write_dropped:
                write_dropped(bad)

    result = {"name": name, "source": settings["source"], "target": settings["target"]}
    result |= {"read": blocks.rows, "cleaned": cleaned, "kept": int(chosen.sum())}
    result |= {"selection": settings["selection"], "quality": quality}
    result |= tally.result() if dropped else {}
    write_text(summary, json.dumps(result, ensure_ascii=False, indent=2) + "\n")
    say(describe_corpus(result))


def _by_quality(
    shards: list[Blocks], cleaned: int, selection: Selection
) -> tuple[Scores | None, Mask, dict[str, Any] | None]:
    """The clean pairs' scores, which of them pass, and what the report says of that."""
    if not selection.needs_scores:
        return None, np.ones(cleaned, bool), None
    parts = (block["score"].drop_null().to_numpy() for block in gathered(shards))
    values = np.concatenate([np.empty(0, np.float32), *parts])
    if len(values) != cleaned or not shards:
        raise WinnowError(f"{len(values)} scores were given for {cleaned} clean pairs")
    about = shards[0].settings
    chosen, cut = good_enough(
        values, about["higher_is_better"], selection.threshold, selection.keep
    )
    quality = {"metric": about["name"], "higher_is_better": about["higher_is_better"]}
    quality |= {"threshold": cut, "passed": int(chosen.sum()), **histogram(values)}
    quality["costs"] = [cost for shard in shards for cost in shard.settings["costs"]]
    return values, chosen, quality


def _decided(block: pa.Table, chosen: Mask, values: Scores | None) -> pa.Table:
    """`chosen` and `values` are of the block's clean pairs."""
    is_clean = block["reason"].is_null().to_numpy()
    is_rejected, scores = np.zeros(len(block), bool), np.zeros(len(block), np.float32)
    is_rejected[is_clean] = ~chosen
    if values is not None:
        scores[is_clean] = values
    reasons = pc.if_else(is_rejected, "quality", block["reason"])
    column = pa.array(scores, mask=~is_clean | (values is None))
    return pa.table([*block.columns[:-1], reasons, column], schema=SCORED_PAIRS)
