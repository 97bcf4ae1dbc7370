"""The cascade, recombination and early stop: on pools that `demo` samples, and on human scores.

WINNOW_TEST_DATA=DIR python benchmarks/shortcuts.py [--folder DIR] [--half tuning]
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from winnow_mt.config.presets import load_config
from winnow_mt.core.scores import Scores
from winnow_mt.formats.testset import TestSet
from winnow_mt.runtime.processes import available_cores
from winnow_mt.select.cascade import shortlist
from winnow_mt.select.fusion import fuse
from winnow_mt.select.score_files import spread
from winnow_mt.select.settings import Cascade
from winnow_mt.steps import step
from winnow_mt.text.decoding import read_lines
from winnow_mt.text.sentences import sentence_breaks
from workload import data_folder, wmt24_segments

# Segments, N, and whether they are the paragraphs of several sentences, with their samples joined.
SETS = [(997, 16, True), (400, 64, True), (400, 64, False), (256, 512, True), (256, 512, False)]
HALVES = ["tuning", "reporting"]  # the even segments, and the odd
ORDERS = 20  # of the systems, from which a smaller pool takes the first


def sampled(folder: Path, half: int, segments: int, samples: int, is_whole: bool) -> None:
    rows = wmt24_segments()
    random.Random(0).shuffle(rows)
    rows = [row for row in rows[half:segments:2] if not is_whole or sentence_breaks(row[0])]
    work = folder / f"{HALVES[half]}-{samples}-{'paragraphs' if is_whole else 'sentences'}"
    work.mkdir(parents=True, exist_ok=True)
    for code, texts in zip(("en", "de"), zip(*rows, strict=True), strict=True):
        (work / code).write_text("\n".join(texts) + "\n", encoding="utf-8")

    config = load_config({"generators": {"t5": {"samples": samples}}})
    t5, system, cache = config.generators["t5"], config.systems["demo"], folder / "resources"
    paragraphs, hypotheses, pool = (work / f"{name}.parquet" for name in ("p", "h", "pool"))
    texts = {"path": str(work / "en"), "reference": str(work / "de"), "format": "lines"}
    step("segment")(TestSet(source="en", target="de", **texts), paragraphs)
    for name, user in (("t5", t5), ("similarity", config.metrics["similarity"])):
        step("fetch")(user.model_source, cache, work / name)
    running = {"store": cache / "store", "threads": available_cores()}
    step("sample")(paragraphs, "t5", t5, output=hypotheses, model=work / "t5", **running)
    # With references, the k-th samples of a paragraph's sentences are joined.
    step("pool")(paragraphs, [hypotheses], pool, references=is_whole)
    step("tradeoff")(
        paragraphs,
        [pool],
        {name: config.metrics[name] for name in system.metrics},
        {"similarity": work / "similarity"},
        system.metric_weights,
        config.screens("demo", Cascade()),
        Cascade(),
        output=work / "tradeoff.json",
        **running,
    )
    print(f"{work.name}\n{(work / 'tradeoff.md').read_text()}", flush=True)


def choose(scores: np.ndarray, cascade: Cascade | None = None) -> pa.Table:
    """From [pools, candidates, metrics]; the first metric screens."""
    pools, numbers = np.indices(scores.shape[:2]).reshape(2, -1)
    ids = {"paragraph": pools, "part": pools * 0, "candidate": numbers}
    pool = pa.table(ids | {"text": numbers.astype(str), "flaw": pa.nulls(len(pools))})
    by_metric = {name: Scores(scores[..., i].ravel(), True) for i, name in enumerate("abc")}
    if cascade:
        kept = shortlist(pool, [by_metric["a"]], cascade.share, cascade.floor)
        rows = kept["paragraph"].to_numpy(), kept["candidate"].to_numpy()
        for index, name in ((1, "b"), (2, "c")):
            by_metric[name] = spread(Scores(scores[*rows, index], True), kept, pool)
    return fuse(pool, by_metric, dict.fromkeys("abc", 1))


def mqm(scores: np.ndarray, ratings: np.ndarray, cascade: Cascade | None = None) -> np.ndarray:
    return ratings.ravel()[choose(scores, cascade)["selected"].to_numpy()]


def paragraph_mqm(scores: np.ndarray, ratings: np.ndarray, recombines: bool) -> np.ndarray:
    """Of [paragraphs, segments, candidates]. A paragraph's score is the mean of its segments'."""
    wholes = [(scores.mean(1), ratings.mean(1))]
    ranked = choose(scores.reshape(-1, *scores.shape[2:]))
    for column in ("mean_rank", "rank_a", "rank_b", "rank_c") if recombines else ():
        best = ranked[column].to_numpy().reshape(ratings.shape).argmin(2)[..., None]
        own = np.take_along_axis(scores, best[..., None], 2), np.take_along_axis(ratings, best, 2)
        wholes.append((own[0].mean(1), own[1].mean(1)))
    return mqm(*(np.concatenate(side, 1) for side in zip(*wholes, strict=True)))


def rated(half: int) -> None:
    lines = read_lines(data_folder() / "human-scores/wmt22-en-zh-mqm.jsonl")[:1810]
    pools = [json.loads(line)["candidates"] for line in lines]
    scores = np.array([[list(c["qe"].values()) for c in pool] for pool in pools])
    ratings = np.array([[np.mean(c["mqm"]) for c in pool] for pool in pools])
    scores, ratings = scores.reshape(-1, 5, 12, 3)[half::2], ratings.reshape(-1, 5, 12)[half::2]
    generator = np.random.default_rng(0)
    orders = [generator.permutation(12) for _ in range(ORDERS)]

    def show(name: str, values: np.ndarray, baseline: np.ndarray) -> None:
        draws = generator.choice(len(values), (1000, len(values)))
        low, high = np.percentile((values - baseline)[draws].mean(1), [2.5, 97.5])
        difference = f"{(values - baseline).mean():+.3f} [{low:+.3f}, {high:+.3f}]"
        print(f"{name:32} {values.mean():.3f}  {difference}")

    print(f"MQM of {ratings[..., 0].size} segments, and its difference from the best of 12")
    flat = scores.reshape(-1, 12, 3), ratings.reshape(-1, 12)
    for floor in (Cascade().floor, 6, 3):
        show(f"cascade, floor {floor}", mqm(*flat, Cascade(floor=floor)), mqm(*flat))

    def at(size: int, recombines: bool) -> np.ndarray:
        subsets = ((scores[:, :, own[:size]], ratings[:, :, own[:size]]) for own in orders)
        return np.mean([paragraph_mqm(*subset, recombines) for subset in subsets], axis=0)

    print(f"The same for {len(ratings)} paragraphs of five segments")
    for size in (3, 4, 6, 12):
        for recombines in (False, True):
            name = f"{'recombination' if recombines else 'best'} of {size}"
            show(name, at(size, recombines), at(12, False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the store and the figures")
    parser.add_argument("--half", choices=HALVES, default="reporting")
    arguments = parser.parse_args()
    rated(HALVES.index(arguments.half))
    with tempfile.TemporaryDirectory() as name:
        for settings in SETS:
            sampled(arguments.folder or Path(name), HALVES.index(arguments.half), *settings)
