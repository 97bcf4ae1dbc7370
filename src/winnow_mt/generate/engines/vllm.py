"""vLLM, for large models on GPUs. It runs as a worker in its own environment."""

import math
import re
from collections.abc import Iterator, Sequence
from threading import Thread
from typing import TYPE_CHECKING

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import TYPICAL_GIGABYTES, Engine, Request, Result, Setup, llm_demand
from winnow_mt.models.weights import parameter_count
from winnow_mt.runtime.demand import Demand
from winnow_mt.runtime.gpus import Gpu, cards_needed, too_small, visible_gpus
from winnow_mt.runtime.worker import Worker

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

VARIABLES = {
    "VLLM_NO_USAGE_STATS": "1",
    # vLLM's trial run would compile FlashInfer's sampler, which needs a CUDA toolkit. Requests
    # with a seed never use it.
    "VLLM_USE_FLASHINFER_SAMPLER": "0",
}
# vLLM raises only "initialization failed"; the cause is in the log of one of its processes.
NO_ROOM = re.compile(
    "CUDA out of memory|not enough GPU memory|No available memory for the cache blocks"
    "|larger than the available KV cache"
)
CARD_IN_USE = "less than desired GPU memory utilization"
# With any of these, the size of the weights says little about the memory that they need.
MEMORY_ARGUMENTS = {
    "cpu_offload_gb",
    "gpu_memory_utilization",
    "pipeline_parallel_size",
    "quantization",
    "tensor_parallel_size",
}


def memory_advice(gpus: Sequence[Gpu]) -> str:
    real = f"{gpus[0].gigabytes:.0f}" if gpus and gpus[0].gigabytes else "that of the real cards"
    return (
        "raise the generator's tensor_parallel, or choose a smaller model. On a cluster, "
        f"set cluster.large.memory to {real}, and give the generator's gigabytes"
    )


def require_room(setup: Setup) -> None:
    """Refuse at once what would fail after minutes of loading."""
    gpus = setup.gpus or visible_gpus()
    if not gpus:
        return
    if len(gpus) < setup.tensor_parallel:
        raise WinnowError(
            f"the generator's tensor_parallel is {setup.tensor_parallel}, "
            f"and this job has {len(gpus)} GPU: lower it, or use more cards"
        )
    weights = parameter_count(setup.folder) * (4 if setup.precision == "float32" else 2) / 1e9
    card = min(gpu.gigabytes for gpu in gpus[: setup.tensor_parallel]) * 2**30 / 1e9
    is_tuned = not MEMORY_ARGUMENTS.isdisjoint(setup.engine_args)
    if not is_tuned and cards_needed(weights, card) > setup.tensor_parallel:
        model = f"{setup.folder}, with {weights:.0f} GB of weights,"
        raise too_small(model, memory_advice(gpus), gpus)


class Vllm(Engine):
    takes = ("tensor_parallel", "engine_args")

    def __init__(self, setup: Setup) -> None:
        if setup.is_seq2seq:
            raise WinnowError("vllm runs decoder-only models: use ctranslate2 or transformers")
        if setup.python is None:
            raise WinnowError("the vllm engine needs the Python of its environment")
        require_room(setup)
        super().__init__(setup)
        engine = {
            "model": str(setup.folder),
            "dtype": setup.precision,
            "max_model_len": setup.max_length,
            "tensor_parallel_size": setup.tensor_parallel,
            "enable_prefix_caching": True,
            "generation_config": "vllm",  # not the model's sampling defaults
            "skip_tokenizer_init": True,
            **setup.engine_args,
        }
        settings = {"engine": engine, "stop_ids": setup.stop_ids}
        self.worker = Worker("vllm", setup.python, settings, VARIABLES, setup.gpus, self._diagnose)
        self.is_busy = False

    def _diagnose(self, line: str) -> WinnowError | None:
        if CARD_IN_USE in line:
            return WinnowError(
                "another program holds part of the GPU that vLLM wants: end it, "
                "or lower gpu_memory_utilization in the generator's engine_args"
            )
        if NO_ROOM.search(line):
            gpus = self.setup.gpus or visible_gpus()
            return too_small(self.setup.folder, memory_advice(gpus), gpus)
        return None

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        def feed() -> None:
            for index, request in enumerate(requests):
                self.worker.send({"id": index, **request._asdict()})
            self.worker.send(None)

        self.is_busy = True
        feeder = Thread(target=feed, daemon=True)  # it blocks while the worker's queue is full
        feeder.start()
        for _ in requests:
            reply = self.worker.receive()
            yield reply["id"], reply["sequences"]
        feeder.join()
        self.is_busy = False

    def close(self) -> None:
        self.worker.close(patience=0 if self.is_busy else 60)  # time to give the GPUs back

    @staticmethod
    def environment(generator: "Generator", has_gpus: bool) -> str:
        return generator.environment

    @staticmethod
    def demand(generator: "Generator", samples: float) -> Demand:
        if generator.environment == "vllm-cpu":
            return Engine.demand(generator, samples)
        minutes = max(0.5, (generator.gigabytes or TYPICAL_GIGABYTES) / 50)
        return llm_demand(generator, samples, minutes)._replace(needs_gpu=True)

    @staticmethod
    def gigabytes(setup: Setup) -> float:
        return math.inf  # its cache takes all that the weights leave


ENGINE = Vllm
