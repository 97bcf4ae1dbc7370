"""transformers, for any model that it knows, on a GPU or the CPU."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig
from transformers.utils import is_accelerate_available

from winnow_mt.devices import default_device, gpu_devices, resolve_dtype
from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Request, Result, Setup
from winnow_mt.gpus import fitting, too_small

LOADING_ADVICE = (
    "set the generator's gigabytes, from which its GPUs follow, or choose a smaller model. "
    "On a cluster, cluster.large.memory must be that of the real cards"
)
DECODING_ADVICE = "lower the generator's block, beam or max_tokens"


def _placement() -> dict[str, Any]:
    """The options that load a model straight onto the usable cards, which takes accelerate."""
    devices = gpu_devices()
    if not (devices and is_accelerate_available()):
        return {}
    if len(devices) == 1:
        return {"device_map": devices[0]}
    free = {device.index: torch.cuda.mem_get_info(device)[0] for device in devices}
    return {"device_map": "auto", "max_memory": free}


class Engine:
    def __init__(self, setup: Setup) -> None:
        torch.set_num_threads(setup.threads)
        self.setup = setup
        loader: Any = AutoModelForSeq2SeqLM if setup.is_seq2seq else AutoModelForCausalLM
        with fitting(setup.folder, LOADING_ADVICE):
            placement = _placement()
            self.model, report = loader.from_pretrained(
                setup.folder,
                dtype=resolve_dtype(setup.precision, default_device(), setup.folder),
                output_loading_info=True,
                **placement,
            )
            if not placement:
                self.model.to(default_device())
        # What the cards cannot hold would be read from the disk for every token.
        if {"cpu", "disk"} & set(getattr(self.model, "hf_device_map", {}).values()):
            raise too_small(setup.folder, LOADING_ADVICE)
        if missing := sorted(report["missing_keys"]):
            raise WinnowError(f"{setup.folder} lacks {len(missing)} weights, such as {missing[0]}")
        # Replaced, not overridden: `generate` fills every unset option from the model's own.
        self.model.generation_config = GenerationConfig(
            eos_token_id=setup.stop_ids,
            pad_token_id=setup.stop_ids[0],
            decoder_start_token_id=self.model.generation_config.decoder_start_token_id,
        )

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        for index, request in enumerate(requests):
            with fitting(self.setup.folder, DECODING_ADVICE):
                sequences = self._run(request)
            yield index, sequences

    @torch.inference_mode()
    def _run(self, request: Request) -> list[list[int]]:
        prompt = torch.tensor([request.prompt], device=self.model.device)
        sampling = {
            "do_sample": True,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "top_k": request.top_k,
            "num_return_sequences": request.count,
        }
        torch.manual_seed(request.seed)
        output = self.model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=request.max_tokens,
            **(sampling if request.temperature else {"num_beams": request.beam}),
        )
        start = 1 if self.setup.is_seq2seq else len(request.prompt)
        return [self._unpadded(ids) for ids in output[:, start:].tolist()]

    def _unpadded(self, ids: list[int]) -> list[int]:
        stop = next((i for i, token in enumerate(ids) if token in self.setup.stop_ids), len(ids))
        return ids[: stop + 1]

    def close(self) -> None:
        del self.model
