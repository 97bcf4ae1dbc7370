"""Pools of WMT25 length for the benchmarks. Needs only the standard library."""

import json
import os
import random
import sys
from pathlib import Path


def data_folder() -> Path:
    if "WINNOW_TEST_DATA" not in os.environ:
        sys.exit("Skipped: WINNOW_TEST_DATA is not set")
    return Path(os.environ["WINNOW_TEST_DATA"])


def wmt25_paragraphs() -> list[tuple[str, str, list[str]]]:
    """Each Japanese source with its reference and seven systems' translations."""

    def read(path, text):
        records = sorted(map(json.loads, path.read_bytes().splitlines()), key=lambda r: r["doc_id"])
        return [part.strip() for record in records for part in text(record).split("\n\n")]

    folder = data_folder() / "wmt25"
    sources = read(folder / "ja-zh.jsonl", lambda record: record["src_text"])
    references = read(folder / "ja-zh.jsonl", lambda record: record["refs"]["refA"]["ref"])
    systems = [read(path, lambda r: r["hypothesis"]) for path in sorted(folder.glob("systems/*"))]
    return [(s, r, texts) for s, r, *texts in zip(sources, references, *systems, strict=True)]


def pools(paragraphs: int, size: int) -> list[tuple[str, str, list[str]]]:
    """Paragraphs spread evenly over the lengths, with distinct candidates spliced from systems."""
    ordered = sorted(wmt25_paragraphs(), key=lambda row: len(row[0]))
    chosen = [ordered[int((i + 0.5) * len(ordered) / paragraphs)] for i in range(paragraphs)]
    generator = random.Random(0)

    def splice(texts):
        cuts = [0, *sorted(generator.random() for _ in range(4)), 1]
        pieces = zip(generator.choices(texts, k=5), cuts, cuts[1:], strict=False)
        return "".join(text[int(a * len(text)) : int(b * len(text))] for text, a, b in pieces)

    return [
        (source, reference, list(dict.fromkeys(splice(texts) for _ in range(2 * size)))[:size])
        for source, reference, texts in chosen
    ]
