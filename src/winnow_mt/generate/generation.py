"""Running requests through the store, so that an engine starts only for what that lacks."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import pyarrow as pa

from winnow_mt.generate.engine import Engine, Request
from winnow_mt.generate.prompts import Prompter, Sample
from winnow_mt.runtime.cost import Cost
from winnow_mt.runtime.progress import progress
from winnow_mt.runtime.store import Store

BLOCK = pa.list_(pa.struct({"text": pa.string(), "tokens": pa.int32(), "truncated": pa.bool_()}))


@dataclass
class Generation:
    label: str
    prompter: Prompter
    store: Store
    engine: Callable[[], AbstractContextManager[Engine]]
    cost: Cost = field(default_factory=Cost)

    def run(self, requests: Sequence[Request]) -> list[list[Sample]]:
        if not requests:
            return []
        keys = [request.key for request in requests]
        blocks = self.store.get(keys)
        self.cost.reused += sum(map(len, blocks.values()))
        if missing := {k: r for k, r in zip(keys, requests, strict=True) if k not in blocks}:
            order, total = list(missing), sum(request.count for request in missing.values())
            with (
                self.engine() as engine,
                self.store.appending() as add,
                progress(self.label, total, "samples") as advance,
            ):
                for index, continuations in engine.generate(list(missing.values())):
                    block = blocks[order[index]] = self.prompter.read(continuations)
                    tokens = sum(sample["tokens"] for sample in block)
                    add({order[index]: block}, tokens)
                    advance(len(block))
                    self.cost.computed += len(block)
                    self.cost.tokens += tokens
        return [blocks[key] for key in keys]
