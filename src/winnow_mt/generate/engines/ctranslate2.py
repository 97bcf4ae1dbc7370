"""CTranslate2, for the CPU."""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import SimpleQueue

from winnow_mt.generate.engine import Engine, Request, Result, Setup
from winnow_mt.runtime.worker import KEEP_FREED_MEMORY, Worker

# Decoding gains little from a second thread, so cores run copies of the model while those fit.
# They are processes because CTranslate2 has one seed per process.
COPIES_BYTES = 2 * 2**30
MAX_COPIES = {"seq2seq": 16, "decoder": 4}  # a decoder's long sequences outweigh a small model
BATCH_PROMPTS, BATCH_TOKENS = 16, 2048  # about the memory of a block of samples


def compute_type(precision: str) -> str:
    return "float32" if precision == "auto" else precision


def batches(requests: Sequence[Request], precision: str) -> Iterator[list[int]]:
    """The requests that can run together without changing a bit of each other's results.

    They draw no random numbers and need no padding, and their products are of integers.
    """
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, request in enumerate(requests):
        is_exact = precision == "int8" and not request.temperature and request.beam == 1
        groups[(len(request.prompt), *request[1:]) if is_exact else index].append(index)
    for group in groups.values():
        size = max(1, min(BATCH_PROMPTS, BATCH_TOKENS // len(requests[group[0]].prompt)))
        yield from (group[start : start + size] for start in range(0, len(group), size))


class CTranslate2(Engine):
    takes = ("int8", "beam")

    def __init__(self, setup: Setup) -> None:
        fitting = COPIES_BYTES // (setup.folder / "model.bin").stat().st_size
        most = MAX_COPIES["seq2seq" if setup.is_seq2seq else "decoder"]
        self.copies = max(1, min(setup.threads, fitting, most))
        self.precision = compute_type(setup.precision)
        self.settings = {
            "folder": str(setup.folder),
            "precision": self.precision,
            "is_seq2seq": setup.is_seq2seq,
            "stop_ids": setup.stop_ids,
            "threads": setup.threads // self.copies,
        }
        self.workers: list[Worker] = []
        self.idle: SimpleQueue[Worker] = SimpleQueue()
        self.pool = ThreadPoolExecutor(self.copies)

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        jobs = list(batches(requests, self.precision))
        while len(self.workers) < min(self.copies, len(jobs)):
            self.workers.append(
                Worker("ctranslate2", Path(sys.executable), self.settings, KEEP_FREED_MEMORY)
            )
            self.idle.put(self.workers[-1])
        # No name holds the futures, so that each result is freed once it has been yielded.
        for done in as_completed([self.pool.submit(self._run, requests, job) for job in jobs]):
            yield from done.result()

    def _run(self, requests: Sequence[Request], batch: list[int]) -> list[Result]:
        message = requests[batch[0]]._asdict() | {"prompts": [requests[i].prompt for i in batch]}
        worker = self.idle.get()
        try:
            return list(zip(batch, worker.ask(message)["sequences"], strict=True))
        finally:
            self.idle.put(worker)

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers:
            worker.close()

    @staticmethod
    def converted_precision(precision: str) -> str:
        return compute_type(precision)


ENGINE = CTranslate2
