"""Running out of memory: a batch must shrink, and a model that is too large must say so."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from winnow_mt.errors import WinnowError
from winnow_mt.gpu_check.scorers import release, write_model
from winnow_mt.gpu_check.trial import Trial, require
from winnow_mt.gpu_check.workload import pools
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.models.packing import Packed
from winnow_mt.score.metrics import kiwi

SPARE_BYTES = 2**28  # less than the embeddings, and than one product of a full batch
CPU_TOKENS = 1000  # the largest batch that the simulation allows


def check_memory(trial: Trial) -> None:
    setup, loader = write_model(trial, "kiwi", max_layers=2), kiwi.METRIC.scorer
    pairs = pools(64 if trial.on_gpu else 4)
    expected = loader.load(replace(setup, batch_tokens=CPU_TOKENS)).score(pairs)
    scorer = loader.load(setup)
    scorer.may_compile, before = False, scorer.batch_tokens
    with _little_memory(trial):
        scores = scorer.score(pairs)
    require(scorer.batch_tokens < before, "the limit on memory was never reached")
    require(np.allclose(scores, expected, atol=1e-3), "the scores changed with the batch")
    how = "" if trial.on_gpu else ", in a simulation"
    trial.say(f"A batch shrank from {before:,} to {scorer.batch_tokens:,} tokens{how}")

    del scorer
    try:
        with _little_memory(trial):
            loader.load(setup)
    except WinnowError as error:
        require("does not fit" in str(error), str(error))
        trial.say(f"A model that is too large is refused{how}")
    else:
        raise WinnowError("a model loaded in less memory than its weights take")


@contextmanager
def _little_memory(trial: Trial) -> Iterator[None]:
    if trial.on_gpu:
        release()
        allowed = torch.cuda.memory_reserved(trial.device) + SPARE_BYTES
        total = torch.cuda.mem_get_info(trial.device)[1]
        torch.cuda.set_per_process_memory_fraction(allowed / total, trial.device)
        try:
            yield
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0, trial.device)
        return

    pack = Packed.__init__

    def pack_few(batch: Packed, sequences: Sequence[Sequence[int]], device: Any) -> None:
        if sum(map(len, sequences)) > CPU_TOKENS:
            raise torch.OutOfMemoryError
        pack(batch, sequences, device)

    with (
        patch.object(Packed, "__init__", pack_few),
        patch.object(Checkpoint, "table", side_effect=torch.OutOfMemoryError),
    ):
        yield
