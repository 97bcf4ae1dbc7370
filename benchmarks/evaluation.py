"""Time `winnow evaluate` beside `sacrebleu`: 22 WMT24 systems, BLEU and chrF, paired bootstrap."""

import os
import sys
import tempfile
from pathlib import Path

from checkout import WINNOW
from workload import data_folder, measured


def timed(name: str, *command: object) -> None:
    with tempfile.TemporaryDirectory() as cache:  # so that nothing is reused
        seconds, _ = measured(list(command), Path(cache), WINNOW_CACHE=cache)
    print(f"{name}: {seconds:.1f} s")


if __name__ == "__main__":
    folder = data_folder() / "wmt24"
    systems = sorted(folder.glob("system-outputs/ja-zh/*.txt"))
    reference = folder / "references/ja-zh.refA.txt"
    theirs = [sys.executable, "-m", "sacrebleu", reference, "-i", *systems, "-l", "ja-zh"]
    theirs += ["-m", "bleu", "chrf", "--paired-bs", "--format", "text"]
    timed("sacrebleu", *theirs)
    timed("sacrebleu, a process a core", *theirs, "--paired-jobs", os.cpu_count())
    ours = [*WINNOW, "evaluate", *systems, "--source", folder / "sources/ja-zh.txt", "--lines"]
    ours += ["--reference", reference, "--from", "ja", "--to", "zh"]
    timed("winnow, with its report", *ours, "--metrics", "bleu,chrf")
    timed("winnow, with its report and chrF++", *ours)
