"""Time the steps without a model on 334 paragraphs of 512 candidates, on one core."""

import os

os.environ |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")

import resource
import tempfile
import time
from pathlib import Path

import fastchrf
import numpy as np
import pyarrow as pa

from winnow_mt.score.metrics.consensus import consensus
from winnow_mt.steps.pool import pool
from winnow_mt.steps.select import select
from winnow_mt.tables import CANDIDATE_ID, HYPOTHESES, PARAGRAPHS, read_table, write_table
from workload import pools

SIZE = 512


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def time_consensus(workload) -> None:
    texts = [candidates for *_, candidates in workload]
    ours, seconds = zip(*(timed(consensus, candidates) for candidates in texts), strict=True)
    print(f"consensus: {np.mean(seconds):.3f} s a paragraph, at most {max(seconds):.3f}")
    for name, step in (("aggregate_chrf", 1), ("pairwise_chrf", 40)):
        results = [timed(getattr(fastchrf, name), [t], [t]) for t in texts[step // 2 :: step]]
        means = [np.array(scores[0]).reshape(len(scores[0]), -1).mean(1) for scores, _ in results]
        both = zip(ours[step // 2 :: step], means, strict=True)
        differing = sum(a[b.argmax()] < a.max() - 1e-4 for a, b in both)
        print(
            f"fastchrf.{name}: {np.mean([s for _, s in results]):.3f} s a paragraph; "
            f"another winner in {differing} of {len(results)}"
        )


def time_steps(workload, folder: Path) -> None:
    paragraphs, hypotheses, pooled = (folder / name for name in ("p", "h", "pool"))
    rows = [{"paragraph": i, "source": source} for i, (source, *_) in enumerate(workload)]
    write_table(
        paragraphs, pa.Table.from_pylist(rows, PARAGRAPHS), {"source": "ja", "target": "zh"}
    )
    rows = [
        row | {"part": 0, "gap": "", "text": candidates[i % len(candidates)], "truncated": False}
        for row, (*_, candidates) in zip(rows, workload, strict=True)
        for i in range(SIZE)
    ]
    write_table(hypotheses, pa.Table.from_pylist(rows, HYPOTHESES), {})
    print(f"pool and checks: {timed(pool, paragraphs, [hypotheses], pooled)[1]:.2f} s")

    for seed, name in enumerate("abc"):
        scores = pa.array(np.random.default_rng(seed).random(len(rows)))
        table = read_table(pooled, CANDIDATE_ID).append_column("score", scores)
        write_table(
            folder / name, table, {"name": name, "shard": "1-of-1", "higher_is_better": True}
        )
    files, weights = [folder / name for name in "abc"], dict.fromkeys("abc", 1.0)
    seconds = timed(select, [pooled], files, weights, folder / "candidates")[1]
    print(f"select, {len(rows)} candidates and three metrics, file to file: {seconds:.2f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    pa.set_cpu_count(1)
    workload = pools(334, SIZE)
    with tempfile.TemporaryDirectory() as name:
        time_steps(workload, Path(name))
    time_consensus(workload)
