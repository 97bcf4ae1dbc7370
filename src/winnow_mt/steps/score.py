import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from winnow_mt.config.schema import Metric
from winnow_mt.errors import WinnowError
from winnow_mt.files import digest
from winnow_mt.languages import language
from winnow_mt.models import Snapshot
from winnow_mt.progress import progress
from winnow_mt.score import METRICS, Pair
from winnow_mt.score.consensus import consensus
from winnow_mt.store import Store
from winnow_mt.tables import CANDIDATE_ID, read_settings, read_table, write_table

if TYPE_CHECKING:
    from winnow_mt.score.scorer import Setup


def score(
    pool: Path,
    name: str,
    metric: Metric,
    store: Path,
    output: Path,
    model: Path | None = None,
    threads: int = 1,
    batch_tokens: int | None = None,
) -> None:
    """Score any table of candidates by one metric, computing only what the store lacks."""
    kind, settings, label = METRICS[metric.kind], read_settings(pool), f"Scoring {name}"
    table = read_table(pool, [*CANDIDATE_ID, "source", "text", "reference"])
    identity: dict[str, Any] = metric.model_dump(include={"kind"})
    if kind.scorer is None:
        scores = _score_pools(table, label)
    elif model is None:
        raise WinnowError(f"{name} needs a model: give the output of the fetch step")
    else:
        # PyTorch's default is a temporary folder, which the next node or day would not have.
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(store.absolute() / "kernels"))
        snapshot = Snapshot.read(model)
        setup = scorer_setup(metric, snapshot, settings, threads, batch_tokens)
        identity |= snapshot.identity | {"overflow": metric.overflow, "precision": str(setup.dtype)}
        identity |= {"source": settings["source"], "target": settings["target"]}
        stored = Store(store / "scores", identity, pa.float64())
        scores = _score_pairs(table_pairs(table, metric), metric, setup, stored, label)

    result = table.select(CANDIDATE_ID).append_column("score", pa.array(scores, pa.float64()))
    about = {"name": name, "higher_is_better": kind.higher_is_better, "shard": settings["shard"]}
    write_table(output, result, metric.model_dump(exclude={"batch_tokens"}) | identity | about)


def table_pairs(table: pa.Table, metric: Metric) -> list[Pair]:
    references = table["reference"].to_pylist() if metric.reference else [None] * len(table)
    return list(map(Pair, table["source"].to_pylist(), table["text"].to_pylist(), references))


def scorer_setup(
    metric: Metric,
    snapshot: Snapshot,
    languages: dict[str, str],
    threads: int,
    batch_tokens: int | None = None,
) -> "Setup":
    import torch  # late, since a pool metric needs none

    from winnow_mt.devices import default_device, resolve_dtype
    from winnow_mt.score.scorer import Setup

    torch.set_num_threads(threads)
    device, folder = default_device(), Path(snapshot.folder)
    return Setup(
        folder=folder,
        tokenizer=Path(snapshot.tokenizer),
        source=language(languages["source"]),
        target=language(languages["target"]),
        device=device,
        dtype=resolve_dtype(metric.precision, device, folder, METRICS[metric.kind].half),
        truncate=metric.overflow == "truncate",
        batch_tokens=batch_tokens or metric.batch_tokens,
    )


def _score_pairs(
    pairs: Sequence[Pair], metric: Metric, setup: "Setup", store: Store, label: str
) -> list[float]:
    keys = {pair: digest(*pair) for pair in dict.fromkeys(pairs)}
    scores = store.get(keys.values())
    if missing := [pair for pair, key in keys.items() if key not in scores]:
        with store.appending() as add, progress(label, len(missing), "pairs") as advance:
            for finished in METRICS[metric.kind].scorer_class()(setup).stream(missing):
                new = {keys[pair]: value for pair, value in finished.items()}
                add(new)
                scores |= new
                advance(len(new))
    return [scores[keys[pair]] for pair in pairs]


def _score_pools(table: pa.Table, label: str) -> list[float]:
    """These scores depend on the whole pool, so they are never stored."""
    rows = zip(
        *(table[column].to_pylist() for column in ("paragraph", "part", "text")), strict=True
    )
    scores: list[float] = []
    with progress(label, len(table), "candidates") as advance:
        for _, members in groupby(rows, lambda row: row[:2]):
            texts = [text for _, _, text in members]
            scores += consensus(texts).tolist()
            advance(len(texts))
    return scores
