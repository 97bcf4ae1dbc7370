"""chrF of the `demo` preset against one sample and greedy decoding, on WMT24 English-German.

WINNOW_TEST_DATA=DIR python benchmarks/quality.py
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from sacrebleu import CHRF

from checkout import SNAKEMAKE
from winnow_mt.tables import read_table
from winnow_mt.text.decoding import read_lines
from workload import wmt24_segments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the choice of segments")
    arguments = parser.parse_args()
    chosen = random.Random(arguments.seed).sample(wmt24_segments(), arguments.segments)
    sources, references = zip(*chosen, strict=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "source.txt").write_text("\n".join(sources) + "\n", encoding="utf-8")
        testset = {"path": "source.txt", "source": "en", "target": "de", "format": "lines"}
        (folder / "config.json").write_text(json.dumps({"testsets": {"wmt24": testset}}))
        command = [*SNAKEMAKE, "translations", "--quiet"]
        started = time.monotonic()
        subprocess.run([*command, "--configfile", "config.json"], cwd=folder, check=True)
        print(f"The workflow took {time.monotonic() - started:.0f} s")
        best = read_lines(folder / "results/demo/wmt24/translation.txt")
        rows = read_table(folder / "results/demo/wmt24/candidates.parquet").to_pylist()

    def chrf(hypotheses: list[str]) -> float:
        return CHRF().corpus_score(hypotheses, [references]).score

    def sample(number: int | None) -> list[str]:
        parts = groupby((row for row in rows if row["sample"] == number), itemgetter("paragraph"))
        return [" ".join(row["text"] for row in group) for _, group in parts]

    singles = [chrf(sample(number)) for number in range(16)]
    print(f"one sample  {sum(singles) / 16:.2f}  (from {min(singles):.2f} to {max(singles):.2f})")
    print(f"greedy      {chrf(sample(None)):.2f}")
    print(f"best of 17  {chrf(best):.2f}")


if __name__ == "__main__":
    main()
