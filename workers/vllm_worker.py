"""Samples with vLLM. Takes requests until a null, and answers each as soon as it is finished."""

from collections.abc import Iterator
from typing import Any

from channel import Send, serve

# Enough waiting sequences that a free slot is always filled at once, but not a whole test set.
QUEUE_FACTOR = 3


def work(settings: dict[str, Any], messages: Iterator[Any], send: Send) -> None:
    from vllm import LLM, SamplingParams
    from vllm.inputs import tokens_input
    from vllm.sampling_params import RequestOutputKind

    engine = LLM(**settings["engine"]).llm_engine
    capacity = QUEUE_FACTOR * engine.vllm_config.scheduler_config.max_num_seqs
    queued = 0

    def step() -> None:
        nonlocal queued
        for result in engine.step():
            if result.finished:
                queued -= len(result.outputs)
                if failed := {o.finish_reason for o in result.outputs} - {"stop", "length"}:
                    raise RuntimeError(f"a request ended with {failed}")
                sequences = [list(output.token_ids) for output in result.outputs]
                send({"id": int(result.request_id), "sequences": sequences})

    for request in messages:
        if request is not None:
            parameters = SamplingParams(
                n=request["count"],
                seed=request["seed"],  # sample i uses seed + i
                temperature=request["temperature"],
                top_p=request["top_p"],
                top_k=request["top_k"],
                max_tokens=request["max_tokens"],
                stop_token_ids=settings["stop_ids"],
                detokenize=False,
                output_kind=RequestOutputKind.FINAL_ONLY,
            )
            engine.add_request(str(request["id"]), tokens_input(request["prompt"]), parameters)
            queued += request["count"]
        while queued > (0 if request is None else capacity):
            step()


if __name__ == "__main__":
    serve(work)
