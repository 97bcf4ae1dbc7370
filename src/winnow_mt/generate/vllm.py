"""vLLM, for large models on GPUs. It runs as a worker in its own environment."""

from collections.abc import Iterator, Sequence
from threading import Thread

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Request, Result, Setup
from winnow_mt.worker import Worker


class Engine:
    def __init__(self, setup: Setup) -> None:
        if setup.is_seq2seq:
            raise WinnowError("vllm runs decoder-only models: use ctranslate2 or transformers")
        if setup.python is None:
            raise WinnowError("the vllm engine needs the Python of its environment")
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
        self.worker = Worker("vllm", setup.python, settings, {"VLLM_NO_USAGE_STATS": "1"})
        self.is_busy = False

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
