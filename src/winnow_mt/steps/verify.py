import gc
import json
import math
import random
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from winnow_mt.core import paths
from winnow_mt.core.files import write_text
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models.devices import default_device, loading_quietly, using_threads
from winnow_mt.models.hub import Snapshot
from winnow_mt.models.tokenizer import Tokenizer
from winnow_mt.runtime.environments import read_python
from winnow_mt.runtime.gpus import Gpu, fitting
from winnow_mt.runtime.progress import say
from winnow_mt.runtime.session import current_session
from winnow_mt.score.kinds import NeuralMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.neural import Setup
from winnow_mt.score.scoring import Scoring, table_pairs
from winnow_mt.score.settings import Metric
from winnow_mt.tables import read_settings, read_table
from winnow_mt.text.languages import language_pair

PAIRS = 48
# The largest difference allowed, as a share of the largest score (taken as at least 1).
TOLERANCE = {torch.float32: 1e-4, torch.float16: 0.01, torch.bfloat16: 0.04}
MIN_WINS = 0.75  # the share of translations that must beat their own shuffled words


def verify(
    pool: Path,
    name: str,
    metric: Metric,
    model: Path,
    output: Path,
    store: Path = Path(paths.STORE),
    environment: Path | None = None,
    threads: int = 1,
) -> None:
    """Check a metric's weights on some of the user's pairs: against upstream, and against sense."""
    table, snapshot = read_table(pool), Snapshot.read(model)
    scoring = Scoring(name, metric, language_pair(read_settings(pool)), store, snapshot, threads)
    setup = replace(scoring.setup, truncate=True)
    sound = table_pairs(table.filter(table["flaw"].is_null()), metric)
    good = _choose(sound, Tokenizer(setup.tokenizer))
    if not good:
        raise WinnowError(f"cannot verify {name}: {pool} has no sound candidate of a few words")
    pairs = good + [pair._replace(candidate=shuffled(pair.candidate)) for pair in good]

    kind = METRICS[metric.kind]
    if not (isinstance(kind, NeuralMetric) and kind.upstream):
        raise WinnowError(f"{name} has no upstream to be verified against")

    def load(gpus: tuple[Gpu, ...]) -> AbstractContextManager[Setup]:
        return nullcontext(replace(setup, device=default_device(gpus)))

    # Upstream's copy of the model needs all the memory, so it counts as one of boundless size.
    with current_session() as session, using_threads(threads), loading_quietly():
        with session.using("verify", load, math.inf, kind.demand.gpus_here()) as placed:
            ours = kind.scorer.load(placed).score(pairs)
            gc.collect()
            torch.cuda.empty_cache()  # the two copies may not fit together
            with fitting(f"Upstream's {name}", "set verify to false, or use a larger card"):
                theirs = np.array(kind.upstream(placed, pairs, read_python(environment)))
        session.free({"verify"})

    difference = float(np.abs(ours - theirs).max())
    tolerance = TOLERANCE[setup.dtype] * max(1, float(np.abs(theirs).max()))
    originals, shuffles = np.split(ours if kind.higher_is_better else -ours, 2)
    wins = float(np.mean(originals > shuffles))
    if not difference <= tolerance:
        raise WinnowError(
            f"{name} fails verification: it differs from upstream by up to {difference:.2g}, "
            f"where {tolerance:.2g} is allowed in {setup.dtype}"
        )
    if wins < MIN_WINS:
        raise WinnowError(
            f"{name} fails verification: it agrees with upstream, but prefers only {wins:.0%} of "
            f"{len(good)} translations to their shuffled words. Are the weights the right ones?"
        )
    report = {"pairs": len(pairs), "difference": difference, "tolerance": tolerance, "wins": wins}
    write_text(output, json.dumps(report | snapshot.identity, indent=2) + "\n")
    say(f"Verified {name}: within {difference:.2g} of upstream; {wins:.0%} beat their shuffles")


def _choose(pairs: Sequence[Pair], tokenizer: Tokenizer) -> list[Pair]:
    """Pairs from as many sources as there are, with enough words to shuffle."""
    usable = [pair for pair in dict.fromkeys(pairs) if len(set(_words(pair.candidate))) >= 4]
    random.Random(0).shuffle(usable)
    varied = [*{pair.source: pair for pair in usable}.values(), *usable[:PAIRS]]
    # Upstream takes a control token in a text for the real thing; Winnow does not.
    plain = [p for p in dict.fromkeys(varied) if all(tokenizer.literal(t) == t for t in p if t)]
    return plain[: PAIRS // 2]


def _words(text: str) -> list[str]:
    """Words, or characters in a script without spaces."""
    return text.split() if text.count(" ") * 20 > len(text) else list(text)


def shuffled(text: str) -> str:
    words = _words(text)
    random.Random(text).shuffle(words)
    return (" " if len(words) < len(text) else "").join(words)
