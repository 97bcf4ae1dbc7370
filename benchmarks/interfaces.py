"""Time each command through the CLI, Snakemake and Python: on one paragraph, and on 3,340."""

import argparse
import json
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa

from checkout import RESOURCES, WINNOW, hub, lid_model, linked_cache
from cleaning import write_corpus
from winnow_mt import WORKFLOW
from winnow_mt.core.files import digest
from winnow_mt.runtime.environments import build_environment
from winnow_mt.tables import read_settings, read_table, write_table
from winnow_mt.text.decoding import read_lines, tidy
from workload import data_folder, measured, pools, wmt24_segments

PARAGRAPHS, CANDIDATES = 3340, 512
PYTHON = """
from pathlib import Path
from winnow_mt.api import Winnow
def read(path): return Path(path).read_text().removesuffix("\\n").split({separator!r})
"""


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.cache = folder, linked_cache(folder / "cache")

    def write(self, name: str, texts, separator: str = "\n") -> None:
        (self.folder / name).write_text(separator.join(texts) + "\n", encoding="utf-8")

    def time(self, name: str, *command, repeats: int = 1, keeps_store: bool = False) -> None:
        """The median of fresh runs."""
        results = []
        for _ in range(repeats):
            stale = ["results", "resources", ".snakemake", "cache/runs"]
            for path in stale + ["cache/store"] * (not keeps_store):
                shutil.rmtree(self.folder / path, ignore_errors=True)
            results.append(measured(list(command), self.folder, WINNOW_CACHE=str(self.cache)))
        print("{}: {:.2f} s, {:.2f} GiB".format(name, *sorted(results)[repeats // 2]), flush=True)

    def workflow(self, name: str, config: dict, *targets: str, **options) -> None:
        self.write("config.yaml", [json.dumps({"cache": str(self.cache), **config})])
        self.time(f"{name}, Snakemake", *WINNOW, "run", *targets, **options)

    def python(self, name: str, code: str, separator: str = "\n", **options) -> None:
        program = PYTHON.format(separator=separator) + code
        self.time(f"{name}, Python", sys.executable, "-c", program, **options)


def sentences(bench: Bench, size: int, repeats: int) -> None:
    """Sampling is the same through each interface, so a large input is sampled once."""
    files = {
        "src": ["ntrex/newstest2019-src.eng.txt", "flores200/eng_Latn.devtest"],
        "ref": ["ntrex/newstest2019-ref.deu.txt", "flores200/deu_Latn.devtest"],
    }
    for side, (name, paths) in enumerate(files.items()):
        lines = [line for path in paths for line in read_lines(data_folder() / path)]
        bench.write(name, [*lines, *(row[side] for row in wmt24_segments())][:size])
    pair, title = ["--from", "en", "--to", "de", "--lines"], f"{size:,} paragraphs"
    testsets = {"t": {"path": "src", "reference": "ref", "format": "lines"}}
    testsets["t"] |= {"source": "en", "target": "de"}

    translate = [*WINNOW, "translate", "src", *pair, "--preset", "demo", "-o", "hyp"]
    bench.time(f"translate, {title}, CLI", *translate, repeats=repeats)
    options = {"repeats": repeats, "keeps_store": size > 1}
    name = f"translate, {title}" + ", from the store" * (size > 1)
    if size > 1:
        bench.time(f"{name}, CLI", *translate, **options)
    bench.workflow(name, {"testsets": testsets}, "translations", **options)
    bench.python(name, "Winnow('en', 'de', 'demo').translate(read('src'))", **options)
    bench.time(f"store list, {title}", *WINNOW, "store", "list", repeats=3, keeps_store=True)

    name, options = f"score, {title}", {"repeats": repeats}
    bench.time(f"{name}, CLI", *WINNOW, "score", "hyp", "-s", "src", "-m", "similarity", **options)
    system = {"candidates": {"t": ["hyp"]}, "metrics": ["similarity"]}
    bench.workflow(
        name, {"testsets": testsets, "systems": {"s": system}}, "translations", **options
    )
    code = "Winnow('en', 'de', 'demo').score(read('src'), read('hyp'), 'similarity')"
    bench.python(name, code, **options)

    name = f"evaluate, {title}"
    texts = ["--source", "src", "--reference", "ref"]
    bench.time(f"{name}, CLI", *WINNOW, "evaluate", "hyp", *texts, *pair, **options)
    outputs = {"outputs": {"t": {"hyp": "hyp"}}}
    bench.workflow(name, {"testsets": testsets, "evaluation": outputs}, **options)

    code = "Winnow('en', 'de', 'demo').evaluate(read('src'), {'hyp': read('hyp')}, read('ref'))"
    bench.python(name, code, **options)

    write_corpus(bench.folder, ["en", "zh"], size)
    name, files = f"clean, {size:,} pairs", ["corpus.en", "corpus.zh"]
    clean = ["clean", *files, "--from", "en", "--to", "zh", "-o", "out", "--lid-model", lid_model()]
    bench.time(f"{name}, CLI", *WINNOW, *clean, **options)
    corpus = {"source": "en", "target": "zh", "files": [files], "lid_model": str(lid_model())}
    bench.workflow(name, {"corpora": {"c": corpus}}, **options)
    code = f"Winnow('en', 'zh', 'demo').clean({files}, 'out', lid_model='{lid_model()}')"
    bench.python(name, code, **options)


def rounds(bench: Bench) -> None:
    """The most jobs that one paragraph can take: a file's candidate makes the pool a whole one."""
    for name, file in (("src", "harvest.en.txt"), ("hyp", "harvest.de.txt")):
        paragraphs = (WORKFLOW / "examples" / file).read_text("utf-8").split("\n\n")
        bench.write(name, paragraphs[1:2])
    name = "translate, 1 paragraph, with recombination and the cascade"
    options = ["--from", "en", "--to", "de", "--preset", "demo", "--recombine", "--cascade"]
    options += ["--candidates", "hyp", "--samples", "16"]
    bench.time(f"{name}, CLI", *WINNOW, "translate", "src", *options, repeats=5)
    code = "winnow = Winnow('en', 'de', 'demo', recombine=True, cascade=True)\n"
    code += "winnow.select(read('src'), [winnow.sample(read('src'))[0] + read('hyp')])"
    bench.python(name, code, "\n\n", repeats=5)


def store(bench: Bench) -> None:
    """One new paragraph, beside a store whose two folders have ten or 10,000 other chunks."""
    translate = [*WINNOW, "translate", "src", "--from", "en", "--to", "de", "--preset", "demo"]
    bench.write("src", ["The train leaves at seven."])
    bench.time("translate, to make the store's folders", *translate)
    samples = {next(folder.glob("*.parquet")) for folder in bench.cache.glob("store/s*/*")}
    done = 0
    for size in (10, 10_000):
        for chunk in samples:
            table, settings = read_table(chunk), read_settings(chunk)
            for number in range(done, size):
                keys = pa.array([digest(number, key) for key in table["key"].to_pylist()])
                copy = chunk.with_name(f"{number:020}-copy.parquet")
                write_table(copy, table.set_column(0, "key", keys), settings)
        done = size
        for run in ("first", "second", "third", "fourth"):  # the first indexes the copies
            bench.write("src", [f"The {run} train leaves at {size}."])
            bench.time(f"translate, beside {size:,} chunks, {run}", *translate, keeps_store=True)


def small(bench: Bench) -> None:
    bench.time("--help", *WINNOW, "--help", repeats=9)
    bench.time("init", *WINNOW, "init", "results", repeats=3)
    bench.time("doctor", *WINNOW, "doctor", "--preset", "demo", repeats=3)
    scores = sorted(data_folder().glob("wmt25/automatic_scores/*"))
    bench.time(f"autorank, {len(scores)} systems", *WINNOW, "autorank", *scores, repeats=3)
    sentences(bench, 1, repeats=5)
    rounds(bench)


def large(bench: Bench) -> None:
    sentences(bench, PARAGRAPHS, repeats=1)


def peer(bench: Bench) -> None:
    """`winnow score` beside comet-score, with a base-sized stand-in for COMETKiwi."""
    import standins

    python, model = build_environment("comet", RESOURCES), bench.folder / "kiwi"
    standins.comet("kiwi", model, hub("FacebookAI/xlm-roberta-base"), python)
    for size in (1, 500):
        for name, file in (("src", "src.eng"), ("hyp", "ref.deu")):
            bench.write(name, read_lines(data_folder() / f"ntrex/newstest2019-{file}.txt")[:size])
        theirs = ["-t", "hyp", "--model", model / "checkpoints/model.ckpt", "--gpus", "0"]
        bench.time(f"comet-score, {size}", python.with_name("comet-score"), "-s", "src", *theirs)
        ours = ["score", "hyp", "-s", "src", "-m", "kiwi", "--model", model]
        bench.time(f"winnow score, {size}", *WINNOW, *ours)


def candidates(bench: Bench) -> None:
    """The steps without a model: files of candidates, chosen among by consensus."""
    workload, files = pools(334, CANDIDATES), [f"{number}.txt" for number in range(CANDIDATES)]
    for size in (334, PARAGRAPHS):
        rows = list(enumerate(islice(cycle(workload), size)))
        bench.write("src", (f"{i} {source}" for i, (source, *_) in rows), "\n\n")
        for number, file in enumerate(files):
            texts = (f"{i} {own[number % len(own)]}" for i, (*_, own) in rows)
            bench.write(file, map(tidy, texts), "\n\n")
        name = f"select, {size * CANDIDATES:,} candidates"
        system = {"candidates": {"t": files}, "metrics": ["consensus"]}
        config = {"testsets": {"t": {"path": "src", "source": "ja", "target": "zh"}}}
        config |= {"systems": {"s": system}, "shards": size // 334}
        bench.workflow(f"{name}, {config['shards']} shards, with the report", config)
        given = [word for file in files for word in ("--candidates", file)]
        options = ["--from", "ja", "--to", "zh", "--preset", "cpu", "--metrics", "consensus"]
        bench.time(f"{name}, CLI", *WINNOW, "translate", "src", *options, *given, "-o", "best")
        code = "winnow = Winnow('ja', 'zh', 'cpu', metrics=['consensus'], recombine=False)\n"
        bench.python(name, code + f"winnow.select(read('src'), zip(*map(read, {files})))", "\n\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, store, peer, candidates, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as name:
            parts[part](Bench(Path(name)))
