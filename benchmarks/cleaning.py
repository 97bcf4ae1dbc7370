"""Time `winnow clean` beside OpusFilter on one core, then alone on all cores and larger corpora."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from uv import find_uv_bin

from checkout import WINNOW, lid_model
from workload import corpus_side, measured

OPUSFILTER = ["opusfilter[jieba,mecab]==3.3.1", "fasttext-community"]
TOKENIZERS = {"en": "moses", "zh": "jieba", "ja": "mecab"}


def write_corpus(folder: Path, codes: list[str], size: int) -> None:
    """Real pairs, each made distinct by a number on both sides."""
    for code in codes:
        numbered = enumerate(islice(cycle(corpus_side("-".join(codes), code)), size))
        with (folder / f"corpus.{code}").open("w", encoding="utf-8") as file:
            file.writelines(f"{line} {number}\n" for number, line in numbered)


def timed(name: str, size: int, command: list, folder: Path, cores: int) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as cache:  # so that nothing is reused
        seconds, memory = measured(command, folder, cores, WINNOW_CACHE=cache)
    print(
        f"{name}, {size:,} pairs, {cores} cores: {seconds:.1f} s, {size / seconds:,.0f} pairs/s, "
        f"largest process {memory:.2f} GiB",
        flush=True,
    )


def winnow(folder: Path, codes: list[str], size: int, cores: int) -> None:
    command = [*WINNOW, "clean", *(f"corpus.{code}" for code in codes)]
    command += ["--from", codes[0], "--to", codes[1], "-o", "out", "--lid-model", lid_model()]
    timed(f"winnow {'-'.join(codes)}", size, [*command, "-c", str(cores)], folder, cores)


def opusfilter(folder: Path, codes: list[str], size: int, program: Path) -> None:
    def step(kind, inputs, outputs, **parameters):
        files = {
            "inputs": [f"{inputs}.{c}" for c in codes],
            "outputs": [f"{outputs}.{c}" for c in codes],
        }
        return {"type": kind, "parameters": files | parameters}

    tokenizer = {"tokenizer": [TOKENIZERS[code] for code in codes], "languages": codes}
    filters = [
        {"LengthFilter": {"min_length": 1, "max_length": 256, "unit": "word"}},
        {"LengthRatioFilter": {"threshold": 3, "unit": "word"}},
        {"FastTextFilter": {"languages": codes, "model_path": str(lid_model())}},
    ]
    steps = [
        step("preprocess", "corpus", "tokens", preprocessors=[{"Tokenizer": tokenizer}]),
        step("filter", "tokens", "filtered", filters=filters),
        step("remove_duplicates", "filtered", "unique"),
    ]
    (folder / "steps.yaml").write_text(json.dumps({"steps": steps}))
    command = [program, "--overwrite", "steps.yaml"]
    timed(f"OpusFilter {'-'.join(codes)}", size, command, folder, 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directions", nargs="*", default=["en-zh", "en-ja", "ja-zh"])
    parser.add_argument("--beside", nargs="*", type=int, default=[65_870, 1_000_000])
    parser.add_argument("--alone", nargs="*", type=int, default=[1_000_000, 10_000_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, uv = Path(name), find_uv_bin()
        subprocess.run([uv, "venv", "-q", "-p", sys.executable, "peer"], cwd=folder, check=True)
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", "peer", *OPUSFILTER]
        subprocess.run(install, cwd=folder, check=True)
        for codes in (direction.split("-") for direction in options.directions):
            for size in options.beside:
                write_corpus(folder, codes, size)
                opusfilter(folder, codes, size, folder / "peer/bin/opusfilter")
                winnow(folder, codes, size, 1)
        for size in options.alone:
            write_corpus(folder, ["en", "zh"], size)
            winnow(folder, ["en", "zh"], size, os.cpu_count())
