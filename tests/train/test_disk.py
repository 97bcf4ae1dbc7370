"""The disk estimate against real adapters and checkpoints. test_fsdp.py covers full tuning."""

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from winnow_mt.train import disk
from winnow_mt.train.settings import Llm, Nmt

GB = 10**9


def llm(**settings):
    return Llm(trainer="trl", base="org/model", data=["pairs"], **settings)


@pytest.mark.parametrize(
    ("layers", "width", "hidden_width", "heads", "key_heads", "vocabulary", "is_tied"),
    [
        (30, 576, 1536, 9, 3, 49_152, True),
        (32, 4096, 11_008, 32, 32, 32_000, False),
        (80, 8192, 28_672, 64, 8, 32_000, False),
    ],
    ids=["135M", "7B", "70B"],
)
def test_adapters_are_somewhat_overestimated(
    layers, width, hidden_width, heads, key_heads, vocabulary, is_tied
):
    config = LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=width,
        intermediate_size=hidden_width,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        vocab_size=vocabulary,
        tie_word_embeddings=is_tied,
    )
    with torch.device("meta"):
        model = LlamaForCausalLM(config)
    linear = [layer for layer in model.model.modules() if isinstance(layer, torch.nn.Linear)]
    adapters = sum(16 * (layer.in_features + layer.out_features) for layer in linear)
    assert adapters <= disk.adapter_parameters(16, model.num_parameters()) < 2 * adapters


@pytest.mark.parametrize(
    ("model", "parameters", "has_gpus", "gigabytes"),
    [
        (llm(lora=16), 135e6, True, 0.44),
        (llm(lora=16), 135e6, False, 0.73),
        (llm(lora=16, precision="float32"), 135e6, True, 0.73),
        (llm(lora=16), 6.74e9, True, 17),
        (llm(), 6.74e9, True, 193),
        (Nmt(trainer="fairseq", data=["pairs"]), None, True, 27),
    ],
)
def test_the_documented_estimates(model, parameters, has_gpus, gigabytes):
    estimate = disk.training_bytes([model], lambda _: int(parameters), has_gpus=has_gpus)
    assert estimate / GB == pytest.approx(gigabytes, rel=0.02)


@pytest.mark.parametrize("count", [0, 3])
def test_models_may_train_at_the_same_time(count):
    alone = disk.training_bytes([llm()], lambda _: GB)
    assert disk.training_bytes([llm()] * count, lambda _: GB) == count * alone
