from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from winnow_mt.core.files import digest
from winnow_mt.core.segment import Pair
from winnow_mt.corpus.blocks import Blocks, block_writer
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.cost import Cost
from winnow_mt.runtime.progress import progress
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.scoring import Scoring
from winnow_mt.score.settings import Metric
from winnow_mt.text.languages import language_pair

SCORES = pa.schema({"score": pa.float32()})
RANGE_PAIRS = {"cpu": 256, "cuda": 8192}  # at most about half a minute of the slowest metric


def score_pairs(
    pairs: Path,
    name: str,
    metric: Metric,
    model: Path,
    store: Path,
    output: Path,
    shard: str = "1-of-1",
    threads: int = 1,
    batch_tokens: int | None = None,
) -> None:
    """Score a shard's clean pairs. The store holds ranges of them, keyed by their text."""
    blocks, cost, kind = Blocks(pairs), Cost(), METRICS[metric.kind]
    metric = metric.model_copy(update={"batch_tokens": batch_tokens or metric.batch_tokens})
    languages = language_pair(blocks.settings)
    scoring = Scoring(name, metric, languages, store, Snapshot.read(model), threads)
    stored = scoring.shelf("corpus-scores", pa.large_binary())

    def ranges(index: int) -> dict[str, list[Pair]]:
        return _ranges(blocks, index, RANGE_PAIRS[scoring.setup.device.type])

    indices = blocks.shard(shard)
    sizes = {index: {key: len(part) for key, part in ranges(index).items()} for index in indices}
    scores = stored.get([key for index in indices for key in sizes[index]])
    missing = [(index, key) for index in indices for key in sizes[index] if key not in scores]
    cost.computed = sum(sizes[index][key] for index, key in missing)
    cost.reused = sum(sum(part.values()) for part in sizes.values()) - cost.computed

    if missing:
        read = lru_cache(1)(ranges)
        with (
            scoring.scorer() as scorer,
            stored.appending() as add,
            progress(scoring.label, cost.computed, "pairs") as advance,
        ):
            results = scorer.run((read(index)[key] for index, key in missing), len(missing))
            for (_, key), values in zip(missing, results, strict=True):
                scores[key] = values.astype("<f4").tobytes()
                add({key: scores[key]})
                advance(len(values))
        cost.tokens = scoring.cost.tokens

    about = {"name": name, "higher_is_better": kind.higher_is_better, "shard": shard}
    about["costs"] = [cost.record(f"score {name}")]
    with block_writer(output, SCORES, scoring.identity | about) as write:
        for index in indices:  # a row for every pair, so that the blocks match
            is_clean = blocks.read(index, ["reason"])["reason"].is_null().to_numpy()
            column = np.zeros(len(is_clean), np.float32)
            column[is_clean] = np.frombuffer(b"".join(scores[key] for key in sizes[index]), "<f4")
            write(pa.table([pa.array(column, mask=~is_clean)], schema=SCORES))


def _ranges(blocks: Blocks, index: int, size: int) -> dict[str, list[Pair]]:
    """A block's clean pairs. A range's place is part of its key, since texts may repeat."""
    block = blocks.read(index, ["source", "target", "reason"])
    block = block.filter(block["reason"].is_null())
    pairs = list(map(Pair, block["source"].to_pylist(), block["target"].to_pylist()))
    parts = {start: pairs[start : start + size] for start in range(0, len(pairs), size)}
    return {digest(start, [pair.identity for pair in part]): part for start, part in parts.items()}
