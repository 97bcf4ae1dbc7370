"""transformers, for any model that it knows, on a GPU or the CPU."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Engine, Request, Result, Setup, llm_demand
from winnow_mt.runtime.demand import ALL_GPUS, Demand
from winnow_mt.runtime.gpus import fitting, too_small

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

LOADING_ADVICE = (
    "set the generator's gigabytes, from which its GPUs follow, or choose a smaller model. "
    "On a cluster, cluster.large.memory must be that of the real cards"
)
DECODING_ADVICE = "lower the generator's block, beam or max_tokens"


def _placement(devices: Sequence[Any]) -> dict[str, Any]:
    """The options that load a model straight onto the usable cards, which takes accelerate."""
    import torch
    from transformers.utils import is_accelerate_available

    if not (devices and is_accelerate_available()):
        return {}
    if len(devices) == 1:
        return {"device_map": devices[0]}
    free = {device.index: torch.cuda.mem_get_info(device)[0] for device in devices}
    return {"device_map": "auto", "max_memory": free}


class Transformers(Engine):
    takes = ("beam",)

    def __init__(self, setup: Setup) -> None:
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig

        from winnow_mt.models.devices import (
            default_device,
            devices_of,
            loading_quietly,
            resolve_dtype,
        )

        super().__init__(setup)
        self.devices, device = devices_of(setup.gpus), default_device(setup.gpus)
        loader: Any = AutoModelForSeq2SeqLM if setup.is_seq2seq else AutoModelForCausalLM
        with fitting(setup.folder, LOADING_ADVICE), loading_quietly():
            placement = _placement(self.devices)
            self.model, report = loader.from_pretrained(
                setup.folder,
                dtype=resolve_dtype(setup.precision, device, setup.folder),
                output_loading_info=True,
                **placement,
            )
            if not placement:
                self.model.to(device)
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
        import torch

        from winnow_mt.models.devices import using_threads

        for index, request in enumerate(requests):
            with (
                fitting(self.setup.folder, DECODING_ADVICE),
                using_threads(self.setup.threads),
                torch.random.fork_rng(self.devices),  # the caller's random numbers go on after
                torch.inference_mode(),
            ):
                sequences = self._run(request)
            yield index, sequences

    def _run(self, request: Request) -> list[list[int]]:
        import torch

        prompt = torch.tensor([request.prompt], device=self.model.device)
        sampling = {
            "do_sample": True,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "top_k": request.top_k,
            "num_return_sequences": request.count,
        }
        cards = [torch.cuda.default_generators[device.index] for device in self.devices]
        for numbers in (torch.default_generator, *cards):
            numbers.manual_seed(request.seed)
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

    @staticmethod
    def demand(generator: "Generator", samples: float) -> Demand:
        demand = llm_demand(generator, samples, 600)  # it takes one prompt at a time
        # On one machine, a model of unknown size is spread over all cards.
        return demand if generator.gigabytes else demand._replace(local_gpus=ALL_GPUS)


ENGINE = Transformers
