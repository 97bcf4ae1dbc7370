"""The benchmarks' data and stopwatch. Needs only the standard library."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def data_folder() -> Path:
    if "WINNOW_TEST_DATA" not in os.environ:
        sys.exit("Skipped: WINNOW_TEST_DATA is not set")
    return Path(os.environ["WINNOW_TEST_DATA"]).absolute()


def lines(path: Path) -> list[str]:
    return path.read_bytes().decode().replace("\r\n", "\n").split("\n")[:-1]


def corpus_side(direction: str, code: str) -> list[str]:
    files = sorted(data_folder().glob(f"parallel/{direction}/*.{code}"))
    return [line for path in files for line in lines(path)]


def wmt24_segments() -> list[tuple[str, str]]:
    """Each English source with its German reference, without the canary."""
    names = "sources/en-de.txt", "references/en-de.refA.txt"
    return list(zip(*(lines(data_folder() / "wmt24" / name)[1:] for name in names), strict=True))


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


def measured(command: list, folder: Path, cores: int | None = None, **variables: str):
    """A command's seconds, and the gibibytes of its largest process."""
    allowed, started = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | variables,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert status == 0, log.read().decode()
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def peak_bytes(process: int | str = "self") -> int:
    """Not by getrusage, whose peak may be inherited from the parent."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
