"""Train examples/train.yaml on public pairs, then decode beside fairseq-generate."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from itertools import compress
from pathlib import Path

import numpy as np
import yaml
from sentencepiece import SentencePieceProcessor

from checkout import SNAKEMAKE, WINNOW, lid_model, linked_cache
from winnow_mt import WORKFLOW
from winnow_mt.corpus.quality import drawn
from winnow_mt.tables import read_table
from winnow_mt.train.fairseq import VARIABLES
from workload import corpus_side


def fairseq_generate(python, model, sources, direction, folder, batch=64):
    """Its translations, and its seconds in all and without loading."""
    data = model / "work/data"
    pieces = SentencePieceProcessor(str(data / "sentencepiece.model"))
    about = json.loads((model / "model/nmt.json").read_bytes())
    lines = (" ".join(tokens) + "\n" for tokens in pieces.encode(sources, out_type=str))
    (folder / f"test.{direction[0]}").write_text("".join(lines))
    pair = ["-s", direction[0], "-t", direction[1]]
    command = [python.with_name("fairseq-preprocess"), *pair, "--only-source", "--testpref", "test"]
    command += ["--srcdict", data / f"dict.{direction[0]}.txt", "--destdir", "bin"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    for side in direction:  # its multilingual task wants a target too
        (folder / f"bin/dict.{side}.txt").write_bytes((data / f"dict.{side}.txt").read_bytes())
    for path in list(folder.glob(f"bin/test.*.{direction[0]}.*")):
        other = path.with_name(f"test.{'-'.join(direction)}.{direction[1]}{path.suffix}")
        other.write_bytes(path.read_bytes())

    command = [python.with_name("fairseq-generate"), "bin", "--path", model / "checkpoint.pt"]
    command += ["--task", "translation_multi_simple_epoch", "--langs", ",".join(about["tags"])]
    command += [*pair, "--lang-pairs", "-".join(direction)]
    command += ["--encoder-langtok", "src", "--decoder-langtok"]
    command += ["--beam", "5", "--batch-size", str(batch), "--max-len-b", str(about["max_length"])]
    started = time.perf_counter()
    result = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env=os.environ | VARIABLES
    )
    seconds = time.perf_counter() - started
    assert result.returncode == 0, result.stderr
    found = dict(re.findall(r"^H-(\d+)\t\S+\t(.*)$", result.stdout, re.M))
    tags = {f"__{code}__" for code in about["tags"]}
    outputs = [[p for p in found[str(i)].split(" ") if p not in tags] for i in range(len(sources))]
    alone = float(re.search(r"tokens\) in ([\d.]+)s", result.stdout + result.stderr)[1])
    return [pieces.decode(tokens).strip() for tokens in outputs], (seconds, alone)


def train_example(folder, updates):
    sides = {code: corpus_side("en-zh", code) for code in ("en", "zh")}
    is_tested = drawn(np.array([0 < len(line.encode()) < 300 for line in sides["en"]]), 1000, 1)
    for code, lines in sides.items():
        for name, mask in (("test", is_tested), ("train", ~is_tested)):
            if not (path := folder / f"{name}.{code}").exists():
                path.write_text("".join(f"{line}\n" for line in compress(lines, mask)), "utf-8")
    config = yaml.safe_load((WORKFLOW / "examples/train.yaml").read_text())
    config["corpora"]["mine"]["lid_model"] = str(lid_model())
    config["models"]["small"]["max_updates"] = updates
    config["generators"] = {"small": {"resplit": False}}  # so that both decode each sentence once
    (folder / "config.json").write_text(json.dumps(config))
    linked_cache(folder / "resources")
    subprocess.run([*SNAKEMAKE, "-q", "all", "--configfile", "config.json"], cwd=folder, check=True)
    print((folder / "results/report.txt").read_text())


def compare(folder):
    table = read_table(folder / "results/small/test/candidates.parquet")
    sources, ours = table["source"].to_pylist(), table["text"].to_pylist()
    python = Path((folder / "resources/envs/fairseq.txt").read_text())
    for batch in (32, 128, 512):
        with tempfile.TemporaryDirectory() as scratch:
            model = folder / "results/_models/small"
            theirs, seconds = fairseq_generate(
                python, model, sources, ("en", "zh"), Path(scratch), batch
            )
        same = sum(a == b for a, b in zip(ours, theirs, strict=True))
        print(f"fairseq-generate, batch {batch}: {seconds[0]:.1f} s, {seconds[1]:.1f} s decoding")
    print(f"The same output for {same} of {len(sources)} sentences")

    generator = {"engine": "nmt", "model": "small", "prompt": "$source", "samples": 0, "beam": 5}
    generator["resplit"] = False
    with tempfile.TemporaryDirectory() as scratch:
        command = [*WINNOW, "step", "sample", "--name", "small"]
        command += ["--paragraphs", "results/_shared/test/paragraphs.parquet", "--store", scratch]
        command += ["--generator", json.dumps(generator)]
        command += ["--model", "resources/generators/small.json"]
        command += ["--threads", str(os.cpu_count()), "--output", f"{scratch}/samples.parquet"]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        print(f"winnow step sample, from text to table: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="to keep the model, and to resume")
    parser.add_argument("--updates", type=int, default=1500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).absolute()
        folder.mkdir(exist_ok=True)
        train_example(folder, options.updates)
        compare(folder)
